"""Holds the hooks that a module's text names against those that it had when it was loaded."""

import os
import re
from dataclasses import replace

from canary.config.setup import ConfiguredHook
from canary.core.findings import Finding, found
from canary.core.reasons import Reason
from canary.registry.kinds import load_kinds
from canary.session.project import Project
from canary.verify.kinds import unrun

_NO_PACKAGE = re.compile(r"""Cannot find (?:module|package) ['"](?![./])([^'"]+)""")


def as_loaded(project: Project, hook: ConfiguredHook, finding: Finding) -> Finding | None:
    """None for a name that turned out to be no hook of the module."""
    rule, loaded = load_kinds(hook.harness.id).modules, project.modules.get(hook.source.path)
    named = [each.event for each in project.setup.hooks_of(hook.source)]
    if not rule or loaded is None:
        if not hook.event and len(named) > 1:
            return None
        failed = finding.reason.family == "launch"
        return finding if failed else unrun(f"{hook.harness.name} did not load the plugin.")
    names, on_the_bus = loaded["names"], re.compile(rule.on_the_bus).match
    is_there = (rule.bus if on_the_bus(hook.event) else hook.event) in names
    if (error := loaded.get("error")) and not is_there:
        return _not_loaded(project, hook, error) if hook.event or len(named) == 1 else None
    if not hook.event:
        known = (*hook.harness.events, *rule.other_hooks, rule.bus)
        hidden = ", ".join(name for name in names if name in known and name not in named)
        return unrun(f"Its text does not spell out these hooks: {hidden}.") if hidden else None
    if on_the_bus(hook.event) and hook.event in names and not finding.extra["fired"]:
        detail = f"{hook.event} is an event, and {hook.harness.name} calls no hook of that name."
        fix = f'Return a hook `{rule.bus}`, and test for event.type === "{hook.event}" in it.'
        return found(Reason.UNKNOWN_EVENT, detail, "predicted", fix=fix)
    if hook.event == rule.bus and finding.minor and any(map(on_the_bus, named)):
        return None  # the events that it names speak for it
    if not is_there:
        return None
    crashed = any(run["exit"] == 1 for run in finding.extra.get("runs", ()))
    if crashed and (lacked := _withheld_variable(project, hook)):
        return replace(found(Reason.LEFT_OUT, lacked), extra=finding.extra)
    return finding


def _not_loaded(project: Project, hook: ConfiguredHook, error: str) -> Finding:
    if package := _NO_PACKAGE.search(error):
        return unrun(f"It imports {package[1]}, which canary does not install.")
    if lacked := _withheld_variable(project, hook):
        return unrun(f"The plugin did not load. {lacked}")
    detail = f"The plugin does not load.\n  {error[:300]}"
    return found(
        Reason.CANNOT_LAUNCH,
        detail,
        fix="Mend the error. Each export must be a function that returns hooks.",
    )


def _withheld_variable(project: Project, hook: ConfiguredHook) -> str | None:
    """A module runs inside the harness, which gets none of the person's secrets."""
    words = set(re.findall(r"\w+", hook.source.document.text))
    names = sorted(words & (os.environ.keys() - project.harness_env.keys()))
    return f"It may have needed {names[0]}, which canary keeps from the harness." if names else None
