"""What a run of a hook meant, going by its output and by the moment at which it ran."""

import re
from collections.abc import Callable
from dataclasses import replace

from canary.outputs.reading import Spoken, read_output, with_its_reason
from canary.registry.harness import Harness
from canary.session.plan import PlannedHook
from canary.session.trace import HookRun

Outputs = list[tuple[HookRun, Spoken]]
_GOES_ON = re.compile(r'\A\s*\{\s*"async"\s*:\s*true\b.*\}\s*')


def asks_for_background(run: HookRun) -> bool:
    """A first line can do what the key `async` does."""
    return bool(_GOES_ON.match(run.stdout))


def read_run(harness: Harness, hook: PlannedHook, run: HookRun) -> Spoken:
    if hook.shape and run.text:
        return Spoken([run.text], shape=hook.shape, refuses=harness.shapes[hook.shape].refuses)
    role, status = harness.role(hook.event), 2 if run.status in hook.refusing else run.status or 0
    spoken = read_output(harness, _GOES_ON.sub("", run.stdout), run.stderr, status)
    if spoken.answer and spoken.answer == run.payload:  # it only passes its input on
        spoken = read_output(harness, "", run.stderr, status)
    if role == "session-end" and spoken.is_plain:
        return _as_aside(spoken)
    return with_its_reason(spoken, role)


def with_last_word_aside(outputs: Outputs, continued: Callable[[HookRun], bool]) -> Outputs:
    """A hook that has sent the agent back, and then lets go, tells the person so."""
    loops = any(
        (spoken.refuses or not spoken.is_plain) and spoken.messages and continued(run)
        for run, spoken in outputs
    )
    return [
        (run, _as_aside(spoken) if loops and spoken.is_plain and not run.status else spoken)
        for run, spoken in outputs
    ]


def _as_aside(spoken: Spoken) -> Spoken:
    return replace(spoken, messages=[], for_the_person=bool(spoken.messages))
