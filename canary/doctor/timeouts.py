"""Config rules about timeouts that end a hook sooner, or later, than its author meant."""

from collections.abc import Iterator

from canary.config.setup import ConfiguredHook, Setup
from canary.config.statuses import in_background
from canary.core.findings import Finding
from canary.core.reasons import Reason
from canary.doctor.findings import about
from canary.doctor.fixes import write
from canary.scripts.printing import static_output

_TOO_SHORT = 0.1  # seconds: starting a shell can take this long


def check(setup: Setup) -> Iterator[Finding]:
    for hook in setup.read_hooks:
        keys = hook.harness.config.timeout.keys
        key = next((key for key in keys if key in hook.handler), keys[0])
        output = static_output(setup, hook) if hook.command else None
        sleeps = output.seconds if output else 0
        if finding := _misread(setup, hook, key, sleeps):
            yield finding
        elif sleeps >= hook.timeout and not in_background(setup, hook):
            which = "its" if key in hook.handler else "the default"
            detail = (
                f"It sleeps for {sleeps:g} s, and {hook.harness.name} ends it at {which} timeout "
                f"of {hook.timeout:g} s."
            )
            fix = write(hook.source, (*hook.path, key), _in_its_unit(hook, sleeps + 30))
            speaks = output and (output.stdout or output.stderr or output.status)
            yield about(setup, hook, Reason.TIMED_OUT, detail, fix, advice=not speaks)


def _misread(setup: Setup, hook: ConfiguredHook, key: str, sleeps: float) -> Finding | None:
    unit, name = hook.harness.config.timeout.unit, hook.harness.name
    stated = hook.handler.get(key)
    if isinstance(stated, bool) or not isinstance(stated, int | float) or not stated < 1e12:
        return None
    if stated <= 0:
        rejected = stated < 0 and "timeout-negative" in setup.rules.entries.loses
        if rejected or not setup.rules.keys.zero_timeout:
            return None
        when = "at once" if hook.timeout < _TOO_SHORT else f"after {hook.timeout:g} s"
        detail = f"A timeout of {stated:g} does not lift the limit: {name} ends the hook {when}."
        right = _in_its_unit(hook, sleeps + 60)
    elif unit < 1 and hook.timeout < 1:
        detail = f"{name} reads the timeout in milliseconds, and ends the hook after {stated:g} ms."
        right = round(stated * 1000)
    elif unit == 1 and hook.timeout >= 5000 and stated % 500 == 0:
        detail = f"{name} reads the timeout in seconds, so it waits {stated / 3600:.1f} hours."
        right = round(stated / 1000)
    else:
        return None
    path, fatal = (*hook.path, key), hook.timeout < _TOO_SHORT or sleeps >= hook.timeout
    fix = write(hook.source, path, right)
    return about(setup, hook, Reason.TIMEOUT_UNIT, detail, fix, at=path, advice=not fatal)


def _in_its_unit(hook: ConfiguredHook, seconds: float) -> int:
    rule = hook.harness.config.timeout
    stated = round(min(seconds, 1e9) / rule.unit)
    return stated * 1000 if rule.milliseconds_from and stated >= rule.milliseconds_from else stated
