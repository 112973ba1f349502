"""What a hook's exit status means to its harness, given the hook's own keys."""

from canary.config.setup import ConfiguredHook, Setup


def refusing_statuses(setup: Setup, hook: ConfiguredHook) -> frozenset[int]:
    """Those that the harness takes as it takes 2: a refusal, with stderr as the reason.

    A crash may end with one of them too. In the background, even 2 stops nothing.
    """
    keys = setup.rules.keys
    if keys.fail_closed and keys.fail_closed.sends_stderr and fails_closed(setup, hook):
        return frozenset(range(1, 256))
    return frozenset(range(2, keys.highest_refusal + 1))


def fails_closed(setup: Setup, hook: ConfiguredHook) -> bool:
    """Whether the hook asks that its failure count as a refusal, and the harness grants that."""
    rule = setup.rules.keys.fail_closed
    if not rule or hook.event in rule.ignored_on or in_background(setup, hook):
        return False
    return bool(hook.handler.get(rule.key) == rule.value)


def in_background(setup: Setup, hook: ConfiguredHook) -> bool:
    rule = setup.rules.keys.background
    return rule is not None and hook.handler.get(rule.key) is True
