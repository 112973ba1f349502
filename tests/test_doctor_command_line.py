import json
from pathlib import Path

from canary.config.choosing import setups_here
from canary.core.findings import Finding, Report
from canary.core.reasons import Verdict
from canary.report.annotations import annotation
from canary.report.located import located
from tests.doctoring import CLAUDE, CODEX, REGISTRY, hooks, write
from tests.support import canary, executable, report


def test_the_report_and_that_nothing_is_run(project):
    write(CLAUDE, hooks("touch ran", "PreToolUse", "bash"))
    write(".claude/hooks.json", hooks("touch ran", "PreToolUse", "bash"))
    done = canary("doctor")
    assert (done.returncode, (project / "ran").exists()) == (2, False)
    assert done.stdout.splitlines() == [
        "claude-code",
        "  reads    .claude/settings.json  (project, 1 hook)",
        "  ignores  .claude/hooks.json  (project, wrong file)",
        "",
        "NEVER RAN  claude-code  PreToolUse  .claude/settings.json:11  dead-matcher  (predicted)",
        "  $ touch ran",
        '  The matcher "bash" matches no tool. Matchers are case-sensitive.',
        "  Write:",
        '    "matcher": "Bash"',
        "",
        "Overall: NEVER RAN",
        "Nothing was run. Only canary verify proves that a hook's output is delivered.",
    ]


def test_advice_never_fails_and_health_is_not_called_delivery():
    write(CLAUDE, hooks(timeout=30000))
    status, found = report("doctor")
    assert (status, found["verdict"], found["fault_found"]) == (0, "CANNOT TELL", False)
    assert [each["reason"] for each in found["advice"]] == ["timeout-unit"]


def test_what_a_hook_would_print_counts_only_once_it_can_fire():
    write(CODEX, hooks("echo lint", "PostToolUse"))
    assert (report("doctor")[0], report("doctor", "--assume-trusted")[0]) == (2, 1)


def test_a_harness_that_only_imports_counts_if_installed_and_fails_only_if_named(project, tmp_path):
    write(CLAUDE, hooks("echo Run the linter"))
    assert [s.harness.id for s in setups_here(REGISTRY, project)] == ["claude-code"]
    executable(tmp_path / "bin/grok", "#!/bin/sh\n")
    status, found = report("doctor")
    assert (status, {each["harness"] for each in found["advice"]}) == (0, {"grok-cli"})
    assert report("doctor", "--harness", "grok")[0] == 2


def test_a_plugin_goes_to_the_harness_whose_manifest_it_has(project):
    write("p/hooks/hooks.json", hooks())

    def chosen():
        return [s.harness.id for s in setups_here(REGISTRY, project, [Path("p")])]

    assert chosen() == ["claude-code"]
    write("p/.codex-plugin/plugin.json", {"name": "p"})
    assert chosen() == ["codex"]


def test_usage_errors():
    for arguments in (["absent"], ["--harness", "clod"], ["--plugin", "absent"], ["--sarif", "."]):
        assert canary("doctor", *arguments).returncode == 64


def test_sarif_and_annotations_beside_json(project):
    write(CLAUDE, hooks("./absent.sh"))
    write(f"~/{CLAUDE}", hooks(timeout=30000))
    done = canary("doctor", "--json", "--sarif", "out.sarif", env={"GITHUB_ACTIONS": "true"})
    assert json.loads(done.stdout)["verdict"] == "NEVER RAN"
    error, notice = done.stderr.splitlines()
    assert error.startswith("::error file=.claude/settings.json,line=8,title=canary%3A missing-")
    assert notice.startswith("::notice title=")
    (run,) = json.loads((project / "out.sarif").read_text())["runs"]
    assert [(r["ruleId"], r["level"]) for r in run["results"]] == [
        ("missing-script", "error"),
        ("timeout-unit", "note"),
    ]
    assert run["results"][0]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": ".claude/settings.json", "uriBaseId": "SRCROOT"},
        "region": {"startLine": 8},
    }


def test_a_hooks_text_is_never_a_command_to_the_terminal_or_the_runner():
    write(CLAUDE, hooks("'./a\n::error::b\x1b[2J'"))
    lines = canary("doctor", env={"GITHUB_ACTIONS": "true"}).stdout.splitlines()
    assert lines[-2] == f"::{lines[0].removeprefix('::stop-commands::')}::"
    assert lines[-1].startswith("::error file=")
    assert "::error::b" in "".join(lines[1:-2])  # the text was shown, where it is no command
    assert "\x1b" not in "".join(lines)


def test_annotations_escape_and_leave_out_what_reached(project):
    place = {"file": str(project / "a,b:c.json"), "line": 2}
    findings = [
        Finding(verdict, "why", "100%\nsure", "wire", extra=place)
        for verdict in (Verdict.REACHED, Verdict.DID_NOT_REACH)
    ]
    assert [annotation(each, project) for each in located(Report(findings))] == [
        "::error file=a%2Cb%3Ac.json,line=2,title=canary%3A why::DID NOT REACH: 100%25%0Asure"
    ]
