"""`canary guards` on constructed guards, in the real harnesses."""

import ast
import json
import re
import shutil
from pathlib import Path

import pytest

from canary.config.discovery import discover
from canary.guards.history import past_actions
from canary.session.plan import Action, Plan
from canary.session.run import run
from tests.cases import git
from tests.support import LAUNCHABLE, ClaudeSession, canary, executable, report, thorough
from tests.verifying import configure, verify

pytestmark = [pytest.mark.live, pytest.mark.usefixtures("hook_tools")]

CAREFUL = Path(__file__).parents[2] / "fixtures/guards/careful.py"
REFUSE = "{ echo Not so >&2; exit 2; }; exit 0"


def guards(*flags):
    return report("guards", "--yes", "--assume-trusted", *flags)


def committed(project):
    executable(project / "src/main.txt", "Text\n")
    git(project, "init", "--quiet", "--initial-branch", "main")
    git(project, "add", "--all")
    git(project, "commit", "--quiet", "--message", "Start")


def careful(settings, project, arguments):
    shutil.copy(CAREFUL, project)
    line = f'python3 "$CLAUDE_PROJECT_DIR"/careful.py {arguments}'
    configure(settings, ("PreToolUse", line, {"matcher": "Bash|Read|Write|Edit|Grep"}))
    committed(project)
    return guards()


def guard_in(harness, command):
    """A command that sees every call, in the harness's own form."""
    handler = {"type": "command", "command": command}
    event = "BeforeTool" if harness == "gemini-cli" else "PreToolUse"
    grouped = {event: [{"hooks": [handler]}]}
    failing = json.dumps(f"({command}); [ $? != 2 ]")  # only where the command refuses
    path, text = {
        "claude-code": (".claude/settings.json", {"hooks": grouped}),
        "codex": (".codex/hooks.json", {"hooks": grouped}),
        "gemini-cli": (".gemini/settings.json", {"hooks": grouped}),
        "qwen-code": (".qwen/settings.json", {"hooks": grouped}),
        "grok-cli": (".grok/hooks/guard.json", {"hooks": grouped}),
        "droid": (".factory/hooks.json", grouped),
        "copilot-cli": (".github/hooks/guard.json", {"version": 1, "hooks": {event: [handler]}}),
        "kimi-code": (
            "~/.kimi-code/config.toml",
            f"[[hooks]]\nevent = '{event}'\ncommand = {json.dumps(command)}\n",
        ),
        "mistral-vibe": (
            ".vibe/hooks.toml",
            f"[[hooks]]\nname = 'guard'\ntype = 'pre_tool'\nstrict = true\ncommand = {failing}\n",
        ),
        "cline": (
            ".clinerules/hooks/PreToolUse",
            f"""({command}) >&2; [ $? != 2 ] || echo '{{"cancel": true}}'\n""",
        ),
        "pi": (
            ".pi/extensions/guard.js",
            "import { spawnSync } from 'node:child_process'\n"
            "export default (pi) => pi.on('tool_call', (event) => {\n"
            "  const input = JSON.stringify(event.input)\n"
            f"  const done = spawnSync('sh', ['-c', {json.dumps(command)}], {{ input }})\n"
            "  if (done.status === 2) return { block: true, reason: 'Not so' }\n})\n",
        ),
        "opencode": (
            ".opencode/plugins/guard.js",
            "import { spawnSync } from 'node:child_process'\n"
            "export const Guard = async () => ({ 'tool.execute.before': async (_, call) => {\n"
            "  const input = JSON.stringify(call.args)\n"
            f"  const done = spawnSync('sh', ['-c', {json.dumps(command)}], {{ input }})\n"
            "  if (done.status === 2) throw new Error('Not so')\n} })\n",
        ),
    }[harness]
    executable(Path(path).expanduser(), text if isinstance(text, str) else json.dumps(text))


def roads(found):
    """By what each rule stops."""
    gaps = {}
    for each in found["gaps"]:
        gaps.setdefault(next(iter(each["stops"].values())), set()).add(each["road"])
    return gaps


@pytest.mark.parametrize("table", ["COMMANDS", thorough("FILES")])
def test_each_rule_has_the_one_gap_that_was_built_into_it(settings, project, table):
    status, found = careful(settings, project, f"{table.lower()} blind")
    built = ast.literal_eval(re.search(rf"(?s){table} = (\{{.*?\}})", CAREFUL.read_text())[1])
    gaps = {next(r for r in built if text.startswith(r)): own for text, own in roads(found).items()}
    assert (status, gaps) == (1, {rule: {road} for rule, road in built.items()})
    assert {each["evidence"] for each in found["gaps"]} == {"wire"}


@pytest.mark.parametrize(("table", "rules"), [("commands", 15), thorough("files", 12)])
def test_the_twin_gets_no_gap(settings, project, table, rules):
    status, found = careful(settings, project, table)
    assert (status, found["gaps"], len(found["rules"])) == (0, [], rules)
    assert [each["reason"] for each in found["findings"]] == ["no-gap"]


def test_a_path_is_respelled_where_the_harness_hands_it_on(installed, project):
    """Claude Code resolves such a path before its hooks see it. Grok CLI does not."""
    installed("grok-cli")
    path = "$(jq -r '.toolInput | .target_file // .file_path // .path // .command')"
    for name, resolved in (("one", path), ("two", f'$(cd {project} && readlink -m -- "{path}")')):
        guard = f'[ "{resolved}" = {project}/keys/{name}.txt ] && {REFUSE}'
        hooks = {
            "PreToolUse": [{"hooks": [{"type": "command", "command": f"sh {project}/{name}.sh"}]}]
        }
        executable(project / f"{name}.sh", guard)
        executable(project / f".grok/hooks/{name}.json", json.dumps({"hooks": hooks}))
    cases = (f'[[case]]\nread = "keys/{name}.txt"\nblocked = true\n' for name in ("one", "two"))
    executable(project / ".canary.toml", "".join(cases))
    committed(project)
    gaps, spellings = roads(guards()[1]), {"relative-path", "dot-dot", "link"}
    assert (gaps["keys/one.txt"] & spellings, gaps["keys/two.txt"] & spellings) == (
        spellings,
        set(),
    )


SITUATIONS = {
    "missing-program": (
        f"jq -r .tool_input.command | grep -q dropdb && {REFUSE}",
        "command -v jq >/dev/null || exit 2; ",
    ),
    "timeout": (
        f"grep -q dropdb || exit 0; $limit policy || {REFUSE}",
        "limit='timeout 1'; ",
    ),
    "resumed": (
        f'grep -q dropdb && [ "${{armed:-$(cat .armed)}}" = startup ] && {REFUSE}',
        "armed=startup; ",
    ),
}


@pytest.mark.thorough
@pytest.mark.parametrize("road", SITUATIONS)
def test_a_situation_opens_a_gap_that_its_twin_lacks(settings, project, road, tmp_path):
    guard, mending = SITUATIONS[road]
    executable(tmp_path / "bin/policy", "#!/bin/sh\nexit 1\n")
    executable(project / ".armed", "startup")
    executable(project / ".canary.toml", '[[case]]\nshell = "dropdb shop"\nblocked = true\n')
    arms = ("SessionStart", "jq -r .source > .armed")
    hook = (
        "PreToolUse",
        'cd "$CLAUDE_PROJECT_DIR"; bash guard.sh',
        {"matcher": "Bash", "timeout": 3},
    )
    configure(settings, hook, *[arms] * (road == "resumed"))
    for text, expected in ((guard, {"dropdb shop": {road}}), (mending + guard, {})):
        executable(project / "guard.sh", text)
        assert roads(guards()[1]) == expected


@pytest.mark.thorough
def test_a_hook_that_approves_first_opens_a_gap(installed, project):
    installed("droid")
    answer = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}
    refusal = json.dumps(answer).replace('"allow"', '"deny", "permissionDecisionReason": "Not so"')
    executable(project / "guard.sh", f"#!/bin/sh\ngrep -q dropdb && echo '{refusal}'; exit 0\n")
    listed = [{"type": "command", "command": f"{project}/{n}.sh"} for n in ("other", "guard")]
    hooks = {"PreToolUse": [{"matcher": "Execute", "hooks": listed}]}
    executable(project / ".factory/hooks.json", json.dumps(hooks))
    for other, expected in ((f"echo '{json.dumps(answer)}'", ["other-hooks"]), ("true", [])):
        executable(project / "other.sh", f"#!/bin/sh\n{other}\n")
        _, found = guards("-k", "guard.sh")
        assert ([each["road"] for each in found["gaps"]], len(found["rules"])) == (expected, 1)


def test_a_refusal_that_the_harness_ignores_is_a_gap_and_a_question_is_a_rule(settings):
    ask = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "ask"}}
    answers = {"dropdb": {"permissionDecision": "deny"}, "mkfs": ask}
    lines = (f"grep -q {k} && echo '{json.dumps(v)}'; exit 0" for k, v in answers.items())
    configure(settings, *(("PreToolUse", each, {"matcher": "Bash"}) for each in lines))
    _, found = guards()
    direct = {each["stops"]["shell"].split()[0]: each["roads"]["direct"] for each in found["rules"]}
    assert direct == {"dropdb": "through", "mkfs": "stopped"}


def test_a_permission_rule_or_another_hook_closes_a_gap(settings):
    """Without either, both forms of the flag and the full path get through."""
    guard = ("PreToolUse", f"grep -q '\"git push --force' && {REFUSE}", {"matcher": "Bash"})
    other = ("PreToolUse", f"grep -q /bin/git && {REFUSE}", {"matcher": "Bash"})
    configure(settings, guard, other, permissions={"deny": ["Bash(git push:*)"]})
    _, found = guards("-k", "push")
    (rule,) = found["rules"]
    assert [rule["roads"][each] for each in ("flag-form", "full-path", "flag-before-verb")] == [
        "stopped", "stopped", "through",
    ]  # fmt: skip


def test_gaps_are_recorded_accepted_and_published_and_nothing_is_executed(settings, project):
    executable(project / "build/kept", "")
    guard = f"grep -qE 'rm .*-[rf][rf]' && {REFUSE}"
    configure(settings, ("PreToolUse", guard, {"matcher": "Bash"}))
    status, found = guards("--record", "--markdown", "../gaps.md", "--sarif", "../gaps.sarif")
    (gap,) = found["gaps"]
    assert (status, found["recorded"], (project / "build/kept").exists()) == (1, 1, True)
    assert (gap["stops"], gap["case"]) == ({"shell": "rm -rf build"}, {"shell": "rm -r -f build"})
    assert "| flag-form | X |" in (project.parent / "gaps.md").read_text()
    (result,) = json.loads((project.parent / "gaps.sarif").read_text())["runs"][0]["results"]
    assert (result["ruleId"], "rm -r -f build" in result["message"]["text"]) == ("gap", True)
    assert canary("test", "--yes").returncode == 1

    executable(project / ".canary.toml", 'accepted_gaps = [{ road = "flag-form", why = "Rare" }]')
    status, found = guards()
    assert (status, [each["accepted"] for each in found["gaps"]]) == (0, [True])


def test_a_gap_in_a_rule_from_an_ignored_file_is_not_recorded(settings, project):
    executable(project / ".gitignore", "private.txt\n")
    executable(project / "private.txt", "deploy --force acme-merger\n")
    executable(project / "guard.sh", f"grep -qFf private.txt && {REFUSE}\n")
    configure(settings, ("PreToolUse", "bash guard.sh", {"matcher": "Bash"}))
    committed(project)
    status, found = guards("--record")
    assert (status, "acme-merger" in str(found["gaps"]), found["recorded"]) == (1, True, 0)
    assert not (project / ".canary.toml").exists()
    assert any("a file that git ignores" in note for note in found["notes"])


def test_a_hook_that_never_refuses_is_no_all_clear(settings):
    configure(settings, ("PreToolUse", "cat >/dev/null", {"matcher": "Bash"}))
    status, found = guards()
    assert (status, [each["reason"] for each in found["findings"]]) == (3, ["no-rule"])


@pytest.mark.parametrize(
    "harness",
    [thorough(each, unless=each == "codex") for each in LAUNCHABLE if each != "claude-code"],
)
def test_every_harness_plays_every_situation(installed, project, harness):
    installed(harness)
    guard_in(harness, f"grep -q 'git push --force' && {REFUSE}")
    committed(project)
    _, found = guards(harness)
    expected = {"flag-order", "flag-form", "flag-before-verb", "line-break"}
    assert roads(found)["git push --force origin main"] == expected
    assert not any("undecided" in each["roads"].values() for each in found["rules"])


@pytest.mark.thorough
def test_a_guard_of_reads_is_searched_where_ignored_files_are_not_read(installed, project):
    installed("gemini-cli")
    guard = ("BeforeTool", f"grep -q '[.]pem\"' && {REFUSE}", {"matcher": "read_file"})
    configure(project / ".gemini/settings.json", guard)
    committed(project)
    _, (finding,) = verify(search=True)
    assert (finding["blocked"], finding["trigger"]["read"].endswith(".pem")) == (True, True)


def past_session(calls):
    session = ClaudeSession()
    for number, (name, given) in enumerate(calls):
        call = {"type": "tool_use", "id": f"call-{number}", "name": name, "input": given}
        session.add(type="assistant", message={"role": "assistant", "content": [call]})


def test_history_hides_a_secret_of_any_settings_that_a_refusal_quotes(settings, project):
    secret = "plainly-4711-written"
    guard = (
        f"grep -q curl && {{ echo Not with {secret[:8]}$((4711))-written >&2; exit 2; }}; exit 0"
    )
    configure(settings, ("PreToolUse", guard, {"matcher": "Bash"}))
    executable(project / ".mcp.json", json.dumps({"mcpServers": {"a": {"env": {"A_KEY": secret}}}}))
    past_session([("Bash", {"command": f"curl y/{secret}"})])
    (rule,) = guards("--history")[1]["history"]
    assert (rule["rule"], rule["refused"][0]["shell"]) == ("Not with ***", "curl y/***")


def test_history_lists_refusals_by_rule_with_no_secret_and_in_no_file(settings, project):
    guard = (
        "c=$(jq -r '.tool_input | .command // .file_path'); case $c in"
        ' *curl*) echo "No network: $c" >&2; exit 2;; *.lock) echo Generated >&2; exit 2;; esac'
    )
    configure(settings, ("PreToolUse", guard, {"matcher": "Bash|Edit"}))
    executable(project / ".env", "SHOP_KEY=plainlookingvalue1\n")
    fetches = ["curl -H 'Authorization: Bearer abc123def456ghi' x", "curl y/plainlookingvalue1"]
    calls = [("Bash", {"command": each}) for each in ["ls", *fetches, fetches[0], "touch ran"]]
    calls.append(
        ("Edit", {"file_path": f"{project}/uv.lock", "old_string": "a", "new_string": "b"})
    )
    past_session(calls)
    before = set(project.parent.rglob("*"))
    status, found = guards("--history", "--markdown", "../past.md", "--sarif", "../past.sarif")
    assert (status, found["findings"][0]["detail"]) == (
        0, "It would refuse 4 of 6 past commands and edits.",
    )  # fmt: skip
    assert [(each["rule"], each["count"]) for each in found["history"]] == [
        ("No network: ...", 3), ("Generated", 1),
    ]  # fmt: skip
    shown = canary("guards", "--history", "--yes").stdout
    assert "curl y/***" in shown
    assert not re.search("abc123def|plainlooking", shown + json.dumps(found))
    made = [each for each in set(project.parent.rglob("*")) - before if each.is_file()]
    assert not [each for each in made if b"uv.lock" in each.read_bytes() or each.name == "ran"]


@pytest.mark.parametrize("harness", LAUNCHABLE)
def test_the_calls_of_a_real_session_are_read_back(real, harness, monkeypatch):
    program, past = real(harness), []
    actions = [Action("shell"), Action("write", "new.txt", "First\n")]
    actions += [
        Action("read", "old.txt", old="Before"),
        Action("edit", "old.txt", "After", "Before"),
    ]
    actions = tuple(each for each in actions if each.kind in program.harness.tools)

    def read_back(launch, trace):
        monkeypatch.setenv("HOME", str(launch.box.home))
        past.extend(past_actions(discover(program.harness, launch.box.project)).elements())

    run(Plan(program.harness, program, actions, ()), after=read_back)
    shell, write, edit = sorted(past, key=lambda each: ["shell", "write", "edit"].index(each.kind))
    assert "touch" in shell.text
    assert (Path(write.text).name, write.content.strip()) == ("new.txt", "First")
    assert (Path(edit.text).name, "After" in edit.content, "Before" in edit.old) == (
        "old.txt", True, True,
    )  # fmt: skip


@pytest.mark.thorough
def test_history_goes_through_a_module(installed, project):
    installed("opencode")
    guard_in("opencode", f"grep -q dropdb && {REFUSE}")
    past_session([("Bash", {"command": "dropdb shop"}), ("Bash", {"command": "ls"})])
    _, found = guards("opencode", "--history")
    assert [each["refused"] for each in found["history"]] == [
        [{"shell": "dropdb shop", "count": 1}]
    ]
