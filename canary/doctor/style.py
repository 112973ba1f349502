"""House style: habits that keep a hook working elsewhere and later. Advice only."""

import os
import re
from collections.abc import Iterator

from canary.advice.outputs import for_every_reader
from canary.config.setup import ConfiguredHook, Setup
from canary.core.findings import Finding
from canary.core.fixes import Fix
from canary.core.jsondata import spell_path, strings
from canary.core.reasons import Reason
from canary.doctor.commands import anchored, rewritten
from canary.doctor.delivery import spoken_by
from canary.doctor.findings import about, about_all, by_source
from canary.doctor.fixes import spelled
from canary.outputs.causes import advice
from canary.outputs.refusals import GUARDING_ROLES
from canary.registry.knowledge import Knowledge
from canary.scripts.guards import may_refuse
from canary.scripts.printing import static_output
from canary.scripts.programs import ProgramStart, sure_to_start
from canary.scripts.state import script_of

_LONG = {True: 6000, False: 2000}  # characters, by whether the event fires once a session
_INFORMING = ("session-start", "prompt", "before-model", "turn-end")
_HANDLES_FAILURE = re.compile(r"\|\||\bexit\b|\bif\b|;\s*(true|:)\s*(#|$)")
_MARKED = re.compile(r"#.*\bv?\d+")
_PROJECT_TOOLS = ("npm", "pnpm", "yarn", "make", "cargo", "pytest", "just")


def check(setup: Setup, knowledge: Knowledge) -> Iterator[Finding]:
    hooks = [h for h in setup.read_hooks if h.command and h.role]
    hooks = [h for h in hooks if h.source.scope != "managed" and not h.source.plugin_id]
    unmarked = []
    for hook in hooks:
        started = list(sure_to_start(*script_of(setup, hook)))
        yield from _paths(setup, hook, started)
        yield from _fail_open(setup, hook, started)
        yield from _text(setup, knowledge, hook)
        yield from _ignored_keys(setup, hook)
        if not hook.source.plugin and _is_installed_by_a_tool(hook, started):
            unmarked.append(hook)
    for listed in by_source(unmarked).values():
        first = listed[0]
        command = str(first.command)
        detail = "Nothing says which version of its tool wrote this hook."
        fix = rewritten(first, command, f"{command} # {command.split()[0]}-hook v1")
        yield about_all(setup, listed, Reason.VERSIONED_MARKER, detail, fix)


def _paths(setup: Setup, hook: ConfiguredHook, started: list[ProgramStart]) -> Iterator[Finding]:
    command, running = str(hook.command), hook.harness.config.running
    follows_agent = running.scope_cwd.get(hook.source.scope, running.cwd) == "start"
    if not follows_agent or re.search(r"\bcd\s", command):
        return
    for call in started:
        word = call.words[0]
        text = call.state.text(word) or "/"
        relative = not os.path.isabs(text) and ("/" in text or call.interpreter)
        if hook.source.scope == "user" and (relative or text in _PROJECT_TOOLS):
            if not _HANDLES_FAILURE.search(command):
                needs = word.raw if relative else ".your-marker-file"
                detail = "This runs in every project, and only some have what it needs."
                fix = rewritten(hook, command, f"[ -e {needs} ] || exit 0; {command}")
                fix = fix if relative else Fix(fix)
                if hook.role in GUARDING_ROLES and may_refuse(setup, hook):
                    # A test in front of it would let everything through where it fails.
                    fix = "Move the hook into the settings of the projects that it is for."
                    fix = "Give the script's full path." if relative else fix
                yield about(setup, hook, Reason.SELF_GATE, detail, fix)
            return
        if relative and os.path.exists(path := call.state.folder / text):
            detail = f"{text} is found only while the agent is in {call.state.folder}."
            fix = rewritten(hook, word.raw, anchored(setup, hook, path))
            yield about(setup, hook, Reason.PROJECT_FOLDER, detail, fix)
            return


def _fail_open(
    setup: Setup, hook: ConfiguredHook, started: list[ProgramStart]
) -> Iterator[Finding]:
    """Advises a hook to fail open, since an interpreter's exit status 2 reads as a refusal."""
    command, event = str(hook.command), hook.harness.events[hook.event]
    if not (hook.role in _INFORMING and event.can_deny) or not started:
        return
    if _HANDLES_FAILURE.search(command) or "#" in command or static_output(setup, hook):
        return
    if may_refuse(setup, hook):
        return
    detail = f"If this command breaks, its exit status can stop the prompt on {hook.event}."
    fix = rewritten(hook, command, f"{command} || true")
    yield about(setup, hook, Reason.FAIL_OPEN, detail, fix)


def _ignored_keys(setup: Setup, hook: ConfiguredHook) -> Iterator[Finding]:
    keys = setup.rules.keys
    for key in (key for key in keys.ignored if hook.handler.get(key)):
        effect = f", so {keys.without[key]}" if key in keys.without else ""
        detail = f"{hook.harness.name} ignores {spelled(key)} in a hook{effect}."
        fix = "Make the command itself do what the key was for."
        yield about(setup, hook, Reason.DIALECT, detail, fix, at=(*hook.path, key))


def _is_installed_by_a_tool(hook: ConfiguredHook, started: list[ProgramStart]) -> bool:
    """Tells whether the command has the form that installers write, such as `tool hook stop`."""
    words = [word.literal or "" for word in started[0].words] if started else []
    called = len(words) > 1 and "/" not in words[0] and words[1] in ("hook", "hooks", "prime")
    return called and not _MARKED.search(str(hook.command))


def _text(setup: Setup, knowledge: Knowledge, hook: ConfiguredHook) -> Iterator[Finding]:
    if not (output := static_output(setup, hook)):
        return
    harness = setup.harness
    spoken = spoken_by(setup, hook, output)
    length, limit = sum(map(len, spoken.messages)), _LONG[hook.role == "session-start"]
    if length > limit:
        detail = f"It prints {length:,} characters each time."
        fix = f"Keep it under {limit:,}, and name a file for the rest."
        yield about(setup, hook, Reason.SHORT_TEXT, detail, fix)
    shapes = [each for each in knowledge.working_shapes(None, hook.event) if "dual" not in each]
    read = {path for shape in shapes for path, _ in strings(harness.shapes[shape].json)}
    stray = [path for path in spoken.paths if path not in read]
    if stray and len(stray) < len(spoken.paths):
        keys = ", ".join(map(spell_path, stray))
        detail = f"{harness.name} does not read {keys}, and some harnesses void such an answer."
        instead = advice(knowledge, None, hook.event, spoken)
        yield for_every_reader(setup, hook, about(setup, hook, Reason.DIALECT, detail, instead))
