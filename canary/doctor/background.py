"""Delivery rules about hooks that the harness does not wait for."""

from canary.config.project_settings import how_to_excuse
from canary.config.setup import ConfiguredHook, Setup
from canary.config.statuses import in_background
from canary.core.findings import Finding
from canary.core.fixes import Fix, joined
from canary.core.reasons import Reason, Verdict
from canary.doctor.findings import about
from canary.doctor.fixes import remove, spelled
from canary.outputs.reading import Spoken
from canary.outputs.refusals import GUARDING_ROLES, reads_as_refusal
from canary.registry.rulebook import Background
from canary.scripts.guards import shows_a_refusal
from canary.scripts.sources import code_of


def unheard(
    setup: Setup, hook: ConfiguredHook, spoken: Spoken | None, predicted: Finding | None
) -> Finding | None:
    """Reports a background hook whose answer is not heard. `predicted` is its fate otherwise."""
    rule, name = setup.rules.keys.background, hook.harness.name
    assert rule
    cause = f"With {spelled(rule.key)}, {name} does not wait for the hook"
    ends_a_turn = hook.role in ("turn-end", "subagent-end")
    if ends_a_turn and hook.handler.get(rule.wakes_key or ""):
        return None
    can_deny = hook.role in GUARDING_ROLES and hook.harness.events[hook.event].can_deny
    guards = can_deny or ends_a_turn
    if guards and (spoken.refuses if spoken else shows_a_refusal(setup, hook)):
        detail = f"{cause}, so its refusal stops nothing."
        if spoken:
            return _found(setup, hook, rule, detail, _waiting(hook, rule))
        if not _guards_elsewhere(setup, hook):
            unsure = _serves_other_events(setup, hook)
            return _found(setup, hook, rule, detail, _waiting(hook, rule), advice=unsure)
    if not (spoken and predicted) or predicted.verdict != Verdict.REACHED:
        return None
    if not {"*", spoken.shape} & set(rule.lost):
        return None
    if predicted.blocked and not spoken.refuses:
        return None  # in the foreground, this failure would stop the action
    plain = spoken.answer is None and not (spoken.refuses or reads_as_refusal(spoken, hook.role))
    fix = joined(_waiting(hook, rule), how_to_excuse(setup, hook) if plain else None)
    return _found(setup, hook, rule, f"{cause}, and never sends this answer.", fix)


def _waiting(hook: ConfiguredHook, rule: Background) -> Fix:
    return remove(hook.source, (*hook.path, rule.key), f"Remove {spelled(rule.key)}.")


def _scripts(setup: Setup, hook: ConfiguredHook) -> set[object]:
    return {code.path for code in code_of(setup, hook) if code.path} if hook.command else set()


def _sharing(setup: Setup, hook: ConfiguredHook) -> list[ConfiguredHook]:
    own = _scripts(setup, hook)
    return [h for h in setup.read_hooks if h is not hook and own & _scripts(setup, h)]


def _guards_elsewhere(setup: Setup, hook: ConfiguredHook) -> bool:
    """Tells whether the script's refusal may be for another hook, which the harness waits for."""
    others = _sharing(setup, hook)
    return any(h.role in GUARDING_ROLES and not in_background(setup, h) for h in others)


def _serves_other_events(setup: Setup, hook: ConfiguredHook) -> bool:
    """Tells whether the hook's script also runs on another event."""
    return any(other.event != hook.event for other in _sharing(setup, hook))


def _found(
    setup: Setup,
    hook: ConfiguredHook,
    rule: Background,
    detail: str,
    fix: str | None,
    *,
    advice: bool = False,
) -> Finding:
    at = (*hook.path, rule.key)
    return about(setup, hook, Reason.IN_BACKGROUND, detail, fix, at=at, advice=advice)
