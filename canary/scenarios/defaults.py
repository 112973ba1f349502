"""Chooses what the agent must do so that each hook's moment comes."""

import re
from collections.abc import Sequence
from pathlib import Path

from canary.config.front_matter import owner_of
from canary.config.matchers import TOOL_ROLES, filters, matched_tools, matches, mcp_example
from canary.config.mods import ModSource, is_narrowed, mod_event, sees_the_result
from canary.config.modules import is_on_the_bus
from canary.config.project_settings import project_settings
from canary.config.setup import ConfiguredHook, Setup
from canary.config.statuses import in_background, refusing_statuses
from canary.config.subagents import subagent_names
from canary.core.reasons import Verdict
from canary.core.trees import Grammar, grammar_of, text_of
from canary.registry.harness import CORE_ROLES
from canary.registry.knowledge import Knowledge
from canary.scripts.files import own_scripts
from canary.scripts.statements import endings
from canary.session.plan import Action, PlannedHook
from canary.session.project import Project
from canary.session.taps import identity

SUBAGENT, COMPACT = Action("subagent"), Action("start", "compact")
_RESUME, _WAIT = Action("start", "resume"), Action("pause")
# What the shell call prints where a hook could replace it.
_OUTPUT = "canary_shell_output"
# In the order of play. Plan mode comes last, since it holds other calls back.
OTHER_TOOLS = {
    kind: Action("tool", kind)
    for kind in (
        "fetch", "web-search", "glob", "grep", "list", "todo", "skill", "question",
        "enter-plan", "leave-plan",
    )
}  # fmt: skip
_BY_ROLE = {
    "tool-failure": Action("shell", fails=True),
    "subagent-start": SUBAGENT,
    "subagent-end": SUBAGENT,
    "before-compact": COMPACT,
    "after-compact": COMPACT,
}


def plan_for(
    project: Project,
    hooks: Sequence[ConfiguredHook],
    table: Knowledge,
    version: str | None,
    as_if: str | None,
    also: Sequence[Action] = (),
) -> tuple[tuple[Action, ...], tuple[PlannedHook, ...]]:
    """The first action is always a shell call."""
    old, new = (f"canary_{name}{project.usual_ending}" for name in ("old", "new"))
    prints = not as_if and any(map(sees_the_result, hooks))
    calls = {
        "shell": Action("shell", as_if or "", _OUTPUT if prints else ""),
        "write": Action("write", new, "before = 1\n"),
        "edit": Action("edit", old, "after = 2", "before = 1"),
        "read": Action("read", old, old="before = 1"),
        "subagent": SUBAGENT,
    }
    servers: dict[str, Action] = {}
    triggers = {
        hook: _named_subagent(project.setup, hook) or _trigger(hook, calls, servers)
        for hook in hooks
    }
    wanted = {calls["shell"], *triggers.values(), *also}
    if calls["edit"] in wanted:
        wanted.add(calls["read"])  # most harnesses refuse to edit a file that was not read
    if OTHER_TOOLS["leave-plan"] in wanted:
        wanted.add(OTHER_TOOLS["enter-plan"])
    if any(in_background(project.setup, hook) for hook in hooks):
        wanted.add(_WAIT)  # so that a request follows it
    order = [*map(calls.__getitem__, ("shell", "read", "edit", "write")), _BY_ROLE["tool-failure"]]
    named = dict.fromkeys(a for a in triggers.values() if a and a.kind == "subagent" and a.text)
    order += [*servers.values(), SUBAGENT, *named, _WAIT, COMPACT, *OTHER_TOOLS.values(), _RESUME]
    actions = tuple(action for action in order if action in wanted)
    settings = project_settings(project.setup.root)
    scripts = {hook: own_scripts(project.setup, hook) if hook.command else {} for hook in hooks}
    codes = {hook: "\n".join([hook.command or "", *scripts[hook].values()]) for hook in hooks}
    chooses = {hook: _chooses_to_fail(hook, scripts[hook]) for hook in hooks}
    return actions, tuple(
        PlannedHook(
            id=hook.id,
            event=hook.event,
            written_event=hook.written_event,
            command=" ".join([hook.command or "", *(hook.arguments or ())]),
            scripts=tuple(path.name for path in scripts[hook]),
            dies_on_errors=_dies_on_errors(codes[hook]) and not chooses[hook],
            chooses_to_fail=chooses[hook],
            reads_transcript="transcript" in codes[hook].lower(),
            streams_by_name=tuple(
                dict.fromkeys(re.findall(r"/dev/(std(?:in|out|err))", codes[hook]))
            ),
            twin=next(each.id for each in hooks if identity(each) == identity(hook)),
            trigger=actions.index(trigger) if trigger else None,
            expected=_is_expected(hook, trigger, table, version),
            timeout=hook.timeout,
            background=in_background(project.setup, hook) or is_on_the_bus(hook),
            refusing=refusing_statuses(project.setup, hook),
            for_the_person=settings.speaks_to_the_person(hook),
        )
        for hook, trigger in triggers.items()
    )


def is_guard(hook: ConfiguredHook) -> bool:
    """Whether the command of `--as-if` can get to it."""
    if hook.command is None and not hook.event:
        return True  # a plugin whose hooks are not known
    return hook.role in ("before-tool", "permission") or hook.event in hook.matching.command_events


def _dies_on_errors(text: str) -> bool:
    return bool(re.search(r"\bset\s+(-\w*e|-o\s+errexit)|^#!.*sh -\w*e", text))


def _chooses_to_fail(hook: ConfiguredHook, scripts: dict[Path, str]) -> bool:
    """However that is spelt. A status that a last command leaves behind is not chosen."""
    codes: list[tuple[str, Grammar | None]] = [(hook.command or "", "bash")]
    codes += [(text, grammar_of(path, text) or "bash") for path, text in scripts.items()]
    for text, grammar in codes:
        for each in endings(text, grammar or "bash"):
            status, is_an_exit = text_of(each.status), "return" not in text_of(each.call)[:6]
            if status not in ("0", "2") and (is_an_exit or status.isdigit() or grammar == "bash"):
                return True
    return False


def _named_subagent(setup: Setup, hook: ConfiguredHook) -> Action | None:
    """One that its matcher asks for, if the usual one will not do."""
    if hook.role not in ("subagent-start", "subagent-end") or not hook.matcher or owner_of(hook):
        return None
    usual = hook.harness.tools.get("subagent")
    if not usual or any(matches(hook, str(each)) for each in usual.arguments.values()):
        return None
    return next((Action("subagent", n) for n in subagent_names(setup) if matches(hook, n)), None)


def _trigger(
    hook: ConfiguredHook, calls: dict[str, Action], servers: dict[str, Action]
) -> Action | None:
    """None where the hook needs no action, or one that canary cannot play."""
    harness = hook.harness
    # The usual source comes first, and then that of a resumed session.
    usual, resumed, *_ = [*harness.config.matching.subjects.get(hook.event, []), "", ""]
    if hook.role == "session-start" and usual and not matches(hook, usual):
        sources = {resumed: _RESUME, "compact": COMPACT}
        return next((action for source, action in sources.items() if matches(hook, source)), None)
    if hook.role in _BY_ROLE or hook.role not in TOOL_ROLES:
        return _BY_ROLE.get(hook.role or "")
    kinds = matched_tools(hook) if hook.matcher and harness.config.matching.tools else ["shell"]
    if kind := next((kind for kind in calls if kind in kinds and kind in harness.tools), None):
        return calls[kind]
    for kind, call in OTHER_TOOLS.items():
        if kind in harness.tools and any(matches(hook, n) for n in harness.tools[kind].names):
            return call
    if "mcp" in harness.tools and (example := mcp_example(hook)):
        # One tool a server: a second would replace the first's entry.
        call = Action("mcp", "/".join(example))
        return call if servers.setdefault(example[0], call) == call else None
    return None


def _is_expected(
    hook: ConfiguredHook, trigger: Action | None, table: Knowledge, version: str | None
) -> bool:
    if hook.role not in CORE_ROLES or filters(hook) or is_on_the_bus(hook):
        return False
    if isinstance(hook.source, ModSource) and (is_narrowed(hook) or not mod_event(hook).always):
        return False
    cells = table.cells(table.rests_on(version, hook.event))
    if any(cell.event == hook.event and cell.verdict == Verdict.NEVER_RAN for cell in cells):
        return False  # the event does not fire headless, which says nothing of real use
    matching = hook.harness.config.matching
    if hook.role in TOOL_ROLES:
        # A harness may turn down a call to one of the other tools before it asks any hook.
        sure = trigger is not None and trigger.kind != "tool"
        return bool(sure and (not hook.matcher or matching.tools))
    return bool(matches(hook, matching.subjects.get(hook.event, [""])[0]))
