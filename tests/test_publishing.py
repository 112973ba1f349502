"""What GitHub needs of SARIF, and foreign text on its way there. The findings are constructed."""

import json
from types import SimpleNamespace

import pytest

from canary.cli.running import asking
from canary.config.discovery import discover
from canary.core.findings import Report, found
from canary.core.reasons import Reason
from canary.registry.lookup import Registry
from canary.report.located import located
from canary.report.sarif import sarif
from tests.support import canary, executable


def run_of(project, *findings):
    return json.loads(sarif(located(Report([]), findings), project))["runs"][0]


def write_hook(project, command):
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}
    executable(project / ".claude/settings.json", json.dumps({"hooks": hooks}))


def test_every_rule_has_its_texts(project):
    findings = [found(reason, "Why.", extra={"file": str(project / "a")}) for reason in Reason]
    rules = run_of(project, *findings)["tool"]["driver"]["rules"]
    texts = [
        r[key]["text"] for r in rules for key in ("shortDescription", "fullDescription", "help")
    ]
    assert len(rules) == len(Reason) and all(0 < len(text) <= 1024 for text in texts)


@pytest.mark.parametrize(
    ("harness", "has_hooks", "file"),
    [
        ("claude-code", True, ".claude/settings.json"),
        ("gemini-cli", False, ".gemini/settings.json"),
        (None, True, ".claude/settings.json"),
        (None, False, ".canary.toml"),
    ],
)
def test_a_finding_about_no_file_still_has_a_location(harness, has_hooks, file, project):
    if has_hooks:
        write_hook(project, "true")
    (result,) = run_of(project, found(Reason.NO_HOOKS, "None.", harness=harness))["results"]
    place = result["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]) == (file, {"startLine": 1})


def test_foreign_text_makes_no_link_or_placeholder(project):
    (result,) = run_of(project, found(Reason.NO_HOOKS, r"[a](b) \[c\](d) {0} \n"))["results"]
    assert result["message"]["text"].endswith(r"\[a\](b) \\\[c\\\](d) {{0}} \n")


def test_the_list_before_a_run_gives_the_runner_no_command(project, monkeypatch, capsys):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    write_hook(project, "echo '##[error]a' --token madeup-7c1e9b")
    setup = discover(Registry().find("claude"), project)
    sandbox = SimpleNamespace(kind="overlay", offline=True)
    planned = {"to_run": setup.hooks, "cases": [], "options": SimpleNamespace(search=False)}
    asking(yes=True)([SimpleNamespace(setup=setup, sandbox=sandbox, **planned)])
    first, *listed, last = capsys.readouterr().err.splitlines()
    assert last == f"::{first.removeprefix('::stop-commands::')}::"
    assert "echo '##[error]a' --token ***" in "".join(listed)


def test_json_gives_the_runner_no_command(project):
    write_hook(project, "'./##[error]a.sh'")
    printed = canary("doctor", "--json", env={"GITHUB_ACTIONS": "true"}).stdout
    assert "##[" not in printed and "##[error]a.sh" in json.loads(printed)["findings"][0]["detail"]
