"""Hook files that are further down in a repository, or are meant for another harness."""

from canary.doctor.run import run_doctor
from tests.cases import git
from tests.doctoring import CLAUDE, CODEX, hooks, write
from tests.support import executable


def said(findings):
    return [(each.harness, each.reason, each.where.partition(":")[0]) for each in findings]


def test_a_broken_file_in_a_package_of_a_monorepo(project):
    git(project, "init", "-q")
    write(CLAUDE, hooks())
    write(f"packages/api/{CLAUDE}", '{"hooks": {')
    write(f"packages/cli/{CODEX}", hooks(timeout="5"))
    write(f"packages/web/{CLAUDE}", hooks())
    write(f"templates/{CLAUDE}", hooks("./made-later.sh"))
    write(f"node_modules/a/{CLAUDE}", '{"hooks": {')
    write(".gitignore", "node_modules\n")
    report = run_doctor(project, None, [], assume_trusted=False)
    assert said(report.findings) == [
        ("claude-code", "invalid-syntax", f"packages/api/{CLAUDE}"),
        ("codex", "voided-file", f"packages/cli/{CODEX}"),
    ]
    assert said(report.advice) == [("claude-code", "missing-script", f"templates/{CLAUDE}")]
    assert said(run_doctor(project, "codex", [], assume_trusted=False).findings) == said(
        report.findings[1:]
    )
    assert run_doctor(project / "packages/web", "claude", [], assume_trusted=False).advice == []


def test_a_plugins_hooks_for_one_harness_are_no_fault_on_its_others(project):
    executable(project / "start.sh", "#!/bin/sh\ndate\n")
    write(".claude-plugin/plugin.json", {"name": "p"})
    write("gemini-extension.json", {"name": "p"})
    write(".cursor-plugin/plugin.json", {"name": "p", "hooks": "./cursor.json"})
    write("cursor.json", {"version": 1, "hooks": {"sessionStart": [{"command": "./start.sh"}]}})
    write("hooks/hooks.json", hooks('"${CLAUDE_PLUGIN_ROOT}"/start.sh'))
    report = run_doctor(project, None, [project], assume_trusted=True)
    assert report.findings == []
    assert [(each.harness, "extensionPath" in each.fix) for each in report.advice] == [
        ("gemini-cli", False)
    ]
    named = run_doctor(project, "gemini", [project], assume_trusted=True)
    assert said(named.findings) == [("gemini-cli", "unset-variable", "hooks/hooks.json")]
