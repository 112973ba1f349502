"""`canary port` on constructed hooks. What it writes is then launched with no canary in between."""

import json
import shutil
from pathlib import Path

import pytest

from canary.base.errors import UsageError
from canary.config.layouts import Hook
from canary.port import command
from canary.session.plan import Action, Plan
from canary.session.run import run
from tests.cases import git
from tests.doctoring import faults, write
from tests.porting import WITH_COMMANDS
from tests.support import ROOT, canary, report, thorough
from tests.verifying import configure, reasons

pytestmark = [pytest.mark.live]

TEAM = {"claude-code": ".claude", "codex": ".codex", "gemini-cli": ".gemini"}
GUARD = """import json, sys
path = json.load(sys.stdin)["tool_input"]["file_path"]
if path.endswith(".pem"):
    print("Keys are not yours to change.", file=sys.stderr)
    sys.exit(2)
"""
GATE = """import json, sys
payload = json.load(sys.stdin)
if not payload["stop_hook_active"] and "pytest" not in open(payload["transcript_path"]).read():
    print(json.dumps({"decision": "block", "reason": "Run the tests."}))
"""
LOG = """import json, os, sys
with open(os.environ["CLAUDE_PROJECT_DIR"] + "/changed.log", "a") as log:
    print(json.load(sys.stdin)["tool_input"]["file_path"], file=log)
"""
NOTE = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": "Mind it."}}


def port(*words):
    status, found = report("port", "--yes", *words, timeout=900)
    hooks = [each for each in found["findings"] if "hook" in each]
    return status, {(each["harness"], each["hook"]): each["reason"] for each in hooks}, found


def committed(project):
    git(project, "init", "--quiet")
    git(project, "add", "--all")
    git(project, "commit", "--quiet", "--message", "Start")


def with_no_canary(program, *actions, plugin=None):
    """A plain launch in a copy of the project, or with a copy of the plugin installed."""

    def prepare(launch):
        own = Path(shutil.which("canary")).parent
        shutil.copytree(own, plain := launch.box.root / "plain", True, lambda *_: ["canary"])
        launch.path = launch.path.replace(str(own), str(plain))
        assert not shutil.which("canary", path=launch.path)
        if not plugin:
            shutil.copytree(Path.cwd(), launch.box.project, dirs_exist_ok=True)
            return
        names = {"name": "kit", "own_name": "kit", "marketplace": "local"}
        place = (program.harness.config.copying.plugin_home or "kit").format(**names)
        shutil.copytree(plugin, launch.box.home / place)
        launch.use("plugin", names | {"plugin": str(launch.box.home / place)})

    return run(Plan(program.harness, program, actions, ()), before=prepare)


def times_sent(trace, text):
    return sum(each.count(text) for each in trace.requests[-1].texts)


def kit(project):
    def line(script):
        return f'python3 "${{CLAUDE_PLUGIN_ROOT}}/scripts/{script}"'

    write(".claude-plugin/plugin.json", {"name": "kit", "version": "2.0.0"})
    for name, code in (("guard.py", GUARD), ("gate.py", GATE)):
        write(f"scripts/{name}", code)
    write("scripts/hello.py", 'print("The kit is ready.")')
    configure(
        project / "hooks/hooks.json",
        ("SessionStart", line("hello.py")),
        ("PreToolUse", line("guard.py"), {"matcher": "Write|Edit"}),
        ("Stop", line("gate.py")),
    )
    committed(project)


@pytest.mark.parametrize(
    "target",
    [
        thorough(each, unless=each in ("codex", "gemini-cli"))
        for each in WITH_COMMANDS
        # canary loads no plugin into Mistral Vibe.
        if each not in ("claude-code", "grok-cli", "mistral-vibe")
    ],
)
def test_a_ported_plugin_works_once_on_the_target_and_on_the_source(installed, project, target):
    programs = [installed("claude-code"), installed(target)]
    kit(project)
    status, cells, found = port(target)
    is_heard = target != "kimi-code"
    assert (status, cells) == (
        2 if is_heard else 1,
        {
            (target, "hello"): {"droid": "already-runs", "kimi-code": "cannot-say"}.get(
                target, "ported"
            ),
            (target, "guard"): "ported",
            (target, "gate"): "reads-transcript",
        },
    )
    assert "scripts/" not in git(project, "diff", "--name-only")
    assert ("2.1.252" in str(found["notes"])) == (target == "gemini-cli")
    assert faults(target, plugins=["."]) == faults("claude-code", plugins=["."]) == []
    for program in programs:
        actions = (Action("write", "a.pem", "x\n"), Action("write", "a.txt", "x\n"))
        trace = with_no_canary(program, *actions, plugin=project)
        assert [each.happened for each in trace.played] == [False, True]
        assert times_sent(trace, "Keys are not yours to change") == 1
        assert times_sent(trace, "The kit is ready.") == (is_heard or program is programs[0])


def test_a_port_that_would_break_the_source_is_not_written(real, installed, project):
    real("claude-code", "2.1.163")
    installed("gemini-cli")
    kit(project)
    status, cells, found = port("gemini-cli", "--from", "claude-code@2.1.163")
    assert (status, cells["gemini-cli", "guard"], found["changes"]) == (1, "port-differs", [])


def test_a_hook_in_a_file_that_the_target_also_reads_fires_once(settings, installed, project):
    program = installed("copilot-cli")
    write("log.py", LOG)
    configure(settings, ("PostToolUse", "python3 log.py; echo Done >> count", {"matcher": "Write"}))
    committed(project)
    status, cells, _ = port("copilot-cli")
    assert (status, cells) == (0, {("copilot-cli", "log"): "ported"})
    actions = (Action("write", "a.txt", "x\n"), Action("shell", "cat count changed.log", run=True))
    trace = with_no_canary(program, *actions)
    (output,) = [each for each in trace.requests[-1].texts if "Done\n" in each]
    assert (output.count("Done\n"), output.count("a.txt")) == (1, 1)
    assert canary("verify", "claude-code", "--yes").returncode == 0


def test_the_source_stays_the_one_place_to_edit(settings, installed, project):
    installed("codex")
    write("guard.py", GUARD)
    guard = ("PreToolUse", 'python3 "$CLAUDE_PROJECT_DIR"/guard.py', {"matcher": "Write"})
    configure(settings, guard)
    mine = '{"hooks": {\r\n\t"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]\r\n}}'
    theirs = write(".codex/hooks.json", mine)
    committed(project)
    _, _, found = port("codex", "--dry-run")
    assert (len(found["changes"]), git(project, "status", "--short")) == (3, "")
    assert any("approve" in note for note in found["notes"])

    assert port("codex")[0] == 0
    first = theirs.read_bytes()
    assert first.startswith(mine[:-4].encode()) and b"\n" not in first.replace(b"\r\n", b"")
    assert (port("codex")[2]["changes"], faults("codex")) == ([], [])

    configure(settings, ("SessionStart", "echo Good morning"))
    assert faults("codex") == ["stale-port"]
    assert port("codex")[1] == {("codex", "SessionStart"): "ported"}
    assert (list(json.loads(theirs.read_text())["hooks"]), faults("codex")) == (
        ["Stop", "SessionStart"],
        [],
    )

    theirs.write_bytes(edited := theirs.read_bytes().replace(b"|| exit 0", b"|| true"))
    done = canary("port", "codex", "--yes")
    assert (done.returncode, theirs.read_bytes()) == (64, edited)
    assert "changed by hand" in done.stderr


def test_what_a_target_cannot_do_is_listed_and_not_written(settings, installed, project):
    installed("qwen-code")
    configure(
        settings,
        ("PreToolUse", f"echo '{json.dumps(NOTE)}'", {"matcher": "Bash"}),
        ("PreToolUse", "exit 2", {"matcher": "Bash(git *)"}),
        ("CwdChanged", "true"),
        ("Stop", "true --password hunter2-hunter2"),
    )
    status, _, found = port("qwen-code", "opencode", "cursor")
    own = [each for each in found["findings"] if each["harness"] == "qwen-code"]
    assert reasons(own) == ["cannot-say", "broken-at-source", "no-equivalent", "no-equivalent"]
    assert "holds a secret" in own[3]["detail"]
    assert "a hook on PostToolUse" in own[0]["fix"]
    assert (status, len(found["findings"]), found["changes"]) == (1, 12, [])


def test_a_file_that_changes_during_the_proof_is_not_overwritten(settings, installed):
    installed("codex")
    configure(settings, ("SessionStart", "echo Good morning"))

    def meanwhile(label, done, total):
        if label.startswith("Codex"):
            write(".codex/hooks.json", "{}")

    with pytest.raises(UsageError, match="changed meanwhile"):
        command.port(["codex"], accept=lambda files: True, progress=meanwhile)
    assert Path(".codex/hooks.json").read_text() == "{}"


def test_a_hook_that_does_something_else_on_the_target_is_not_written(settings, installed):
    installed("codex")
    only_here = '[ -n "$CLAUDECODE" ] && echo No >&2 && exit 2; exit 0'
    configure(settings, ("PreToolUse", only_here, {"matcher": "Write"}))
    status, cells, found = port("codex")
    assert (status, [*cells.values()], found["changes"]) == (1, ["port-differs"], [])


@pytest.mark.parametrize("name", ["copilot-cli", "grok-cli", "gemini-cli", "droid"])
def test_a_harnesss_own_variable_is_set_for_hooks_and_not_for_its_shell(real, name):
    """Otherwise a harness that the agent starts would lose the hooks that stand aside."""
    program, seen = real(name), []
    variable = program.harness.config.running.own_variable
    (event,) = program.harness.events_in(("before-tool",))

    def before(launch):
        launch.add_hooks([Hook(event, f"printenv {variable} > {launch.box.project}/hook")])
        write(launch.box.project / "probe", f"echo set-to-${variable}-here")
        launch.use_permission_mode(program.launch.permission_modes[-1])

    def after(launch, trace):
        seen.append((launch.box.project / "hook").read_text())

    probe = Action("shell", "sh probe", run=True)
    trace = run(Plan(program.harness, program, (probe,), ()), before=before, after=after)
    assert seen[0].strip() and times_sent(trace, "set-to--here")


# The cases of examples/team that a target's measured channels cannot carry.
UNSUPPORTED = {
    "grok-cli": {"a migration gets its reminder"},
    "droid": {"a migration gets its reminder"},
    "kimi-code": {"the linter speaks"},
}


@pytest.mark.thorough
@pytest.mark.parametrize("source", TEAM)
def test_the_teams_cases_pass_on_every_harness_from_every_source(installed, project, source):
    shutil.copytree(ROOT / "examples/team", project, dirs_exist_ok=True)
    for folder in (folder for name, folder in TEAM.items() if name != source):
        shutil.rmtree(project / folder)
    committed(project)
    for name in WITH_COMMANDS:
        installed(name)
    targets = [each for each in WITH_COMMANDS if each != source]
    port(*targets, "--assume-trusted", "--scope", "user")
    _, found = report("test", "--yes", "--assume-trusted", *WITH_COMMANDS, timeout=900)
    for name in WITH_COMMANDS:
        own = [each for each in found["findings"] if each["harness"] == name]
        assert len(own) == 8
        assert {each["case"] for each in own if not each["passed"]} == UNSUPPORTED.get(name, set())
