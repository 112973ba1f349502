"""The shell command that goes in a hook."""

import re
import shlex
import sys
from typing import Any

from msgspec import Struct

from canary.hook import standalone
from canary.registry.harness import Harness

GATE_SECONDS = 600
_MARGIN_SECONDS = 20


class Purpose(Struct, frozen=True):
    """What a line is for. A file has one line for each, and one gate."""

    event: str
    shape: str | None = None
    gate: str | None = None

    @property
    def slot(self) -> tuple[str, str | None, bool]:
        return self.event, self.shape, self.gate is not None


class LineOptions(Struct, frozen=True):
    portable: bool  # the file may be shared, so it holds no path of this machine
    named: bool  # no other harness reads the file, so the line can say whose it is
    opt_in: bool
    record_only: bool = False


def line_body(harness: Harness, purpose: Purpose, options: LineOptions) -> str:
    if options.portable:
        present, program = "command -v canary >/dev/null", "canary"
    else:
        python, script = map(shlex.quote, (sys.executable, standalone.__file__))
        present, program = f"[ -x {python} ] && [ -f {script} ]", f"{python} -I -S {script}"
    # Any other status is a failure of canary's own, which some harnesses would take for a refusal.
    passed = "".join(
        f"{status}) exit {status};; " for status in _statuses(harness, purpose, options)
    )
    ending = f"case $? in {passed}esac" if passed else "exit 0"
    arguments = shlex.join(_arguments(harness, purpose, options))
    return f"{present} || exit 0; cd {_project(harness)}; {program} {arguments}; {ending}"


def handler(harness: Harness, purpose: Purpose, command: str) -> dict[str, Any]:
    config = harness.config
    stated = config.handler | {config.command_key: command}
    if purpose.gate is not None:
        stated[config.timeout.keys[0]] = round(GATE_SECONDS / config.timeout.unit)
    return stated


def purpose_of(event: str, body: str) -> Purpose:
    """Reads the purpose back from a line, which may have been edited."""
    if gate := re.search(r" gate .*?-- sh -c (.*); (?:case \$\? in|exit 0)", body, re.DOTALL):
        try:
            return Purpose(event, gate=" ".join(shlex.split(gate[1])))
        except ValueError:
            return Purpose(event, gate=gate[1])
    shape = re.search(r" --shape ([\w-]+)", body)
    return Purpose(event, shape[1] if shape else None, "" if " gate " in body else None)


def _arguments(harness: Harness, purpose: Purpose, options: LineOptions) -> list[str]:
    flags = ["--harness", harness.id, "--event", purpose.event] if options.named else []
    if options.opt_in:
        flags.append("--opt-in")
    if purpose.gate is not None:
        limit = str(GATE_SECONDS - _MARGIN_SECONDS)
        return ["gate", *flags, "--timeout", limit, "--", "sh", "-c", purpose.gate]
    flags += ["--shape", purpose.shape] if purpose.shape else []
    return ["emit", *flags, "--record-only" if options.record_only else "--until-tried"]


def _statuses(harness: Harness, purpose: Purpose, options: LineOptions) -> list[int]:
    if purpose.gate is not None:
        return [2]
    shapes = [purpose.shape] if purpose.shape else harness.events[purpose.event].harmless
    return [] if options.record_only else sorted({harness.shapes[s].exit for s in shapes} - {0})


def _project(harness: Harness) -> str:
    variables = harness.config.running.variables
    own = (name for name, value in variables.items() if value in ("{root}", "{start}"))
    if name := next(own, None):
        return f'"${{{name}:-.}}" 2>/dev/null'
    return '"$(git rev-parse --show-toplevel 2>/dev/null || pwd)"'
