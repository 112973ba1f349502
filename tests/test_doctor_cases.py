"""doctor against the projects whose truth came from the real harness."""

from itertools import pairwise

import pytest

from canary.doctor.run import run_doctor
from tests.cases import lay_out, load_cases, repaired

REPORTED = load_cases("reported")
CAUSES = {
    "plain-text-after-tool": "logged-only",
    "key-one-level-too-high": "wrong-key",
    "text-before-json": "text-before-json",
    "guard-exits-1": "wrong-exit-status",
    "lower-case-matcher": "dead-matcher",
    "started-in-subfolder": "wrong-folder",
    "crlf-script": "crlf-shebang",
    "comment-in-settings": "rejected-syntax",
    "both-dialects-deny": "unknown-keys",
    "config-only-in-worktree": "wrong-checkout",
    "hook-not-approved": "not-approved",
    "timeout-in-seconds": "timeout-unit",
    "claude-envelope": "wrong-key",
}
# Faults of hooks whose output cannot be told from their files.
TAKES_A_RUN = {"over-the-size-cap", "imported-guard-exits-2", "grok-imported-session-context"}


def examined(case, project, *, named=True):
    start, harness = lay_out(case, project), case["harness"] if named else None
    flags = case.get("flags", [])
    plugins = [start / value for flag, value in pairwise(flags) if flag == "--plugin"]
    return run_doctor(start, harness, plugins, assume_trusted=case.get("trusted", True))


def by_name(case):
    return case["name"]


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("case", [c for c in REPORTED if c["name"] in CAUSES], ids=by_name)
def test_names_the_cause(case, named, project):
    report = examined(case, project, named=named)
    assert report.verdict == case["expect"]["verdict"]
    assert CAUSES[case["name"]] in [finding.reason for finding in report.findings]
    assert all(f.fix and f.extra["line"] and f.extra["file"] for f in report.findings)


@pytest.mark.parametrize("case", [c for c in REPORTED if c["name"] not in CAUSES], ids=by_name)
def test_passes_what_is_healthy_or_takes_a_run_to_see(case, project):
    assert case["expect"]["verdict"] == "REACHED" or case["name"] in TAKES_A_RUN
    report = examined(case, project)
    assert (report.exit_status, report.findings) == (0, [])


@pytest.mark.parametrize("case", [c for c in load_cases() if c not in REPORTED], ids=by_name)
def test_finds_the_cause_that_the_run_found_and_no_other(case, project):
    truth = case["expect"]
    visible = truth["verdict"] != "REACHED" and case["name"] not in TAKES_A_RUN
    report = examined(case, project)
    found = [(finding.verdict, finding.reason) for finding in report.findings]
    assert found == ([(truth["verdict"], truth["reason"])] if visible else [])
    assert report.verdict == (truth["verdict"] if visible else "CANNOT TELL")


@pytest.mark.parametrize("case", [c for c in load_cases() if "repair" in c], ids=by_name)
def test_passes_the_repaired_twin(case, project):
    assert examined(repaired(case), project).findings == []
