"""doctor's claims, held against the real harness: it accuses exactly the hooks that do not fire."""

import json
import textwrap

import pytest

from canary.config.discovery import discover
from canary.config.layouts import Hook, hook_document
from canary.session.launch import launching
from canary.session.steps import touch
from tests.doctoring import CLAUDE, CODEX, REGISTRY, commands, examined, handler, write
from tests.support import executable

pytestmark = pytest.mark.live
PROMPT, BEFORE = "UserPromptSubmit", "PreToolUse"


class Trial:
    """Each hook's command ends in the path of a file, which it makes if it fires."""

    def __init__(self, launch):
        self.launch, self.project = launch, launch.box.project
        self.traces = launch.box.root / "traces"
        self.traces.mkdir()

    def hook(self, name, program="touch", **more):
        return handler(f"{program} {self.traces / name}", **more)

    def group(self, name, matcher=None, **more):
        return {"hooks": [self.hook(name, **more)]} | ({"matcher": matcher} if matcher else {})

    def file(self, name, event=PROMPT, **more):
        return {"hooks": {event: [self.group(name, **more)]}}

    def examined(self, trusted=True):
        return examined(self.launch.harness.id, self.launch.start_folder, trusted=trusted)

    def compare(self, trusted=True):
        """Returns the names of the hooks that fired."""

        def names(listed):
            return {command.rpartition("/")[2] for command in listed if command}

        assert self.launch.turn([touch(self.launch)]).prompt_was_sent
        setup = discover(self.launch.harness, self.launch.start_folder)
        everything = names(hook.command for hook in setup.hooks)
        fatal = [d for d in self.examined(trusted) if d.verdict == "NEVER RAN"]
        fired = {path.name for path in self.traces.iterdir()}
        assert everything - names(command for each in fatal for command in commands(each)) == fired
        return fired


@pytest.fixture
def trial(request, real, monkeypatch):
    with launching(real(request.param)) as launch:
        monkeypatch.setenv("HOME", str(launch.box.home))
        monkeypatch.chdir(launch.box.project)
        yield Trial(launch)


def on(*names):
    return pytest.mark.parametrize("trial", names, indirect=True)


@on("claude-code", "codex")
def test_matchers_events_commands_and_places(trial):
    path, body = trial.launch.harness.config.probe_file.path, 'touch "$1"\n'
    firsts = {"good": "#!/bin/sh\n", "crlf": "#!/bin/sh\r\n", "lost": "#!/absent\n", "bare": ""}
    for name, first in firsts.items():
        executable(trial.project / f"{name}.sh", first + body)
    write("plain.sh", f"#!/bin/sh\n{body}")
    programs = [f"./{name}.sh" for name in (*firsts, "plain", "absent")]
    programs += [
        "sh plain.sh",
        "good.sh",
        '"$CLAUDE_PROJECT_DIR"/good.sh',
        '"$PLUGIN_ROOT"/good.sh',
    ]
    matchers = ["Bash", "bash", "Edit, Bash", "Ba.*", "Bash(touch *)", "(Bash", "*", "Edit|Bash"]
    events = {
        PROMPT: [trial.group(f"command-{i}", program=each) for i, each in enumerate(programs)],
        BEFORE: [trial.group(f"matcher-{i}", each) for i, each in enumerate(matchers)],
        "SessionStart": [trial.group(each, each) for each in ("startup", "Bash")],
        "Stop": [trial.group("unmatched", "bash"), trial.group("if", **{"if": "Bash(*)"})],
        "posttooluse": [trial.group("lower-case")],
        "AfterTool": [trial.group("foreign")],
    }
    write(path, {"hooks": events})
    for scope, prefix in (("project", ""), ("user", "~/")):
        rules = discover(trial.launch.harness, trial.project).rules
        for index, name in enumerate(rules.wrong_files[scope]):
            content = trial.file(f"{scope}-{index}")
            write(prefix + name.replace("*", "hooks"), content)
    assert {"command-0", "matcher-0", "startup"} < trial.compare()


@on("claude-code", "codex")
@pytest.mark.parametrize("event", [PROMPT, BEFORE])
def test_what_a_bad_entry_takes_with_it(trial, event):
    """One flaw to a file, in as many files as the harness reads from a subfolder."""
    flawed = [
        {"hooks": [trial.hook("text-timeout", timeout="30")]},
        {"hooks": [{"command": trial.hook("no-type")["command"]}]},
        trial.hook("ungrouped"),
    ]
    if event == BEFORE:
        flawed[:2] = [trial.group("zero-timeout", timeout=0), trial.group("list", ["Bash"])]
    paths = [CLAUDE, f"~/{CLAUDE}", ".claude/settings.local.json"]
    if trial.launch.harness.id == "codex":
        paths = [CODEX, f"~/{CODEX}", f"sub/{CODEX}"]
        trial.launch.start_folder = trial.project / "sub"
    for index, (path, entry) in enumerate(zip(paths, flawed, strict=True)):
        write(path, {"hooks": {event: [entry], "SessionStart": [trial.group(f"other-{index}")]}})
    assert "ungrouped" not in trial.compare()


@on("claude-code")
def test_syntax_and_settings_that_void_a_file(trial):
    write(CLAUDE, "// ours\n" + json.dumps(trial.file("comment")))
    write(f"~/{CLAUDE}", "\ufeff" + json.dumps(trial.file("mark")))
    write(".claude/settings.local.json", trial.file("typed") | {"permissions": {"allow": "Bash"}})
    assert trial.compare() == {"mark"}


@on("claude-code", "codex")
def test_a_switch(trial):
    write(f"~/{trial.launch.harness.config.probe_file.path}", trial.file("user"))
    write(CLAUDE, {"disableAllHooks": True})
    write(".codex/config.toml", {"features": {"hooks": False}})
    assert trial.compare() == set()


@on("claude-code")
def test_installed_plugins(trial):
    top, when = trial.launch.box.home / ".claude/plugins", "2026-01-01T00:00:00Z"
    index = {}
    for name in ("on", "off"):
        folder = top / "cache/m" / name / "1.0.0"
        write(folder / ".claude-plugin/plugin.json", {"name": name, "hooks": "./more.json"})
        write(folder / "hooks/hooks.json", trial.file(name))
        write(folder / "more.json", trial.file(f"{name}-named"))
        index[f"{name}@m"] = [{"scope": "user", "installPath": str(folder), "version": "1.0.0"}]
    write(top / "installed_plugins.json", {"version": 2, "plugins": index})
    market = {"source": {"source": "github", "repo": "example/m"}, "lastUpdated": when}
    write(top / "known_marketplaces.json", {"m": market | {"installLocation": str(top / "m")}})
    listed = [{"name": name, "source": f"./{name}"} for name in ("on", "off")]
    catalogue = {"name": "m", "owner": {"name": "m"}, "plugins": listed}
    write(top / "m/.claude-plugin/marketplace.json", catalogue)
    write(f"~/{CLAUDE}", {"enabledPlugins": {"on@m": True, "off@m": False}})
    assert trial.compare() == {"on", "on-named"}


@on("codex")
def test_the_pasted_approval_is_accepted_until_the_hook_is_edited(trial):
    def lay(edited):
        events = {
            "SessionStart": [trial.group("plain"), trial.group("edited", timeout=edited)],
            PROMPT: [trial.group("ignored-matcher", "x", statusMessage="Prüfung", timeout=0)],
            BEFORE: [
                trial.group("limit", "Bash", additionalContextLimit=99),
                trial.group("closed", onFailure="block"),
                trial.group("open", onFailure="continue"),
                trial.group("background", **{"async": True}),
            ],
            "PostToolUse": [trial.group("usual-limit", "*", additionalContextLimit=2500)],
            "Stop": [trial.group("no-limit", "x", additionalContextLimit=99)],
            "SessionEnd": [trial.group("clamped", timeout=30)],
        }
        write(CODEX, {"hooks": events})

    lay(10)
    write(".codex/config.toml", trial.file("toml", **{"async": False}))
    held = [each for each in trial.examined(False) if each.extra["family"] == "trust"]
    fixes = [line for each in held for line in each.fix.splitlines()]
    lines = dict.fromkeys(line for line in fixes if line.startswith("  "))
    lay(20)
    write(f"~/{CODEX}", trial.file("unapproved"))
    trial.launch.options = []
    prepare = trial.launch.prepare

    def with_the_records(*arguments):
        recipe = prepare(*arguments)
        with (trial.launch.box.home / ".codex/config.toml").open("a") as file:
            file.write("\n" + textwrap.dedent("\n".join(lines)) + "\n")
        return recipe

    trial.launch.prepare = with_the_records
    approved = {"plain", "ignored-matcher", "limit", "usual-limit", "no-limit", "clamped", "toml"}
    assert trial.compare(trusted=False) == approved | {"closed", "open", "background"}


@on(*(h.id for h in REGISTRY.harnesses if h.config.matching.engine))
def test_the_engine_that_reads_a_matcher(trial):
    launch, config = trial.launch, trial.launch.harness.config
    (event, *_) = launch.harness.events_in(("after-tool",))
    only_in = {"javascript": "(?!Nothing).*", "rust": "(?i).*"}
    for engine, matcher in only_in.items():
        document = hook_document(config, [Hook(event, f"touch {trial.traces / engine}")])
        entries = document[config.root[0]] if config.root else document
        (entries if config.layout == "list" else entries[event])[0]["matcher"] = matcher
        base = launch.box.home if config.probe_file.scope == "user" else trial.project
        launch.add_file(base / config.probe_file.path, document)
    launch.turn([touch(launch)])
    assert [path.name for path in trial.traces.iterdir()] == [config.matching.engine]
