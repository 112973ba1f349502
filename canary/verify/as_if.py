"""Which hooks the command of `--as-if` can get to."""

from canary.config.matchers import filters, matches, passes_filters
from canary.config.setup import ConfiguredHook
from canary.core.findings import Finding, found
from canary.core.reasons import Reason


def is_guard(hook: ConfiguredHook) -> bool:
    if hook.command is None and not hook.event:
        return True  # a plugin whose hooks are not known
    return hook.role in ("before-tool", "permission") or hook.event in hook.matching.command_events


def passed_over(hook: ConfiguredHook, command: str) -> Finding | None:
    matching = hook.matching
    subjects = [command] if hook.event in matching.command_events else matching.tools.get("shell")
    if subjects and all(matches(hook, subject) is False for subject in subjects):
        detail = "Its matcher does not let this shell call through."
        return found(Reason.NOT_EXERCISED, detail, "predicted")
    return None


def unmeasured_filter(hook: ConfiguredHook, command: str) -> Finding | None:
    """For a harness that was not given the real command, and so did not apply its filters."""
    stated = ", ".join(f"{key}: {value}" for key, value in filters(hook).items())
    if (passes := passes_filters(hook, command)) is None:
        detail = f"canary cannot tell whether this command gets past its filter ({stated})."
        return found(Reason.UNKNOWN_FILTER, detail, "predicted")
    detail = f"Its filter ({stated}) does not let this command through."
    return None if passes else found(Reason.NOT_EXERCISED, detail, "predicted")
