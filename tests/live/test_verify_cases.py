"""`verify` on the projects in fixtures/cases, and on each one's repaired twin."""

import pytest

from tests.cases import lay_out, load_cases, repaired
from tests.support import report

pytestmark = pytest.mark.live
CASES = load_cases()
# tests/live/test_fix.py has canary itself mend the reported ones.
FAULTY = [case for case in CASES if case["cause"] and case not in load_cases("reported")]


def verify(case, project, real):
    real(case["harness"])
    flags = ["--assume-trusted"] * case.get("trusted", True) + case.get("flags", [])
    status, found = report(
        "verify",
        "--yes",
        "--no-search",
        f"{case['harness']}@pinned",
        *flags,
        cwd=lay_out(case, project),
    )
    order = ["REACHED", "DID NOT REACH", "NEVER RAN", "CANNOT TELL"]
    assert status == order.index(found["verdict"]), found
    return next(each for each in found["findings"] if each["verdict"] == found["verdict"])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_verdict_is_what_the_real_harness_did(case, project, real):
    finding = verify(case, project, real)
    assert {key: finding[key] for key in case["expect"]} == case["expect"], finding
    assert case.get("fix_has", "") in (finding["fix"] or "")


@pytest.mark.thorough
@pytest.mark.parametrize("case", FAULTY, ids=lambda case: case["name"])
def test_the_printed_fix_mends_it(case, project, real):
    finding = verify(repaired(case), project, real)
    assert (finding["verdict"], finding["evidence"]) == ("REACHED", "wire"), finding
    assert finding["blocked"] is (True if case.get("guard") else case.get("continues"))
