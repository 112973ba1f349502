"""Picks the lines of a failed command's output that say what failed."""

import re

from canary.hook.failopen import printable

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([A-Z0-9])")
_FAILING = re.compile(
    r"(?i:fail|error|panic|exception|fatal|assert|expected)|^E  |^not ok|^\S+:\d+:|[✗✕✖●]"
)
_PASSING = re.compile(r"\bPASS(ED)?\b|^\s*(ok\b|[✓✔])|\.\.\. ok$")
_LONGEST_LINE = 300
_LAST_LINES = 8
_MOST_CHARACTERS = 3000


def _shorten(line: str) -> str:
    return line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}..."


def failing_lines(output: str) -> str:
    """Returns all of a short output, or a long one's end and its first lines of failure."""
    # A terminal shows only what follows the last carriage return.
    shown = (line.rstrip().rpartition("\r")[2] for line in _ESCAPES.sub("", output).split("\n"))
    lines = [_shorten(line) for line in shown if line]
    backwards = range(len(lines) - 1, -1, -1)
    alarming = {line for line in set(lines) if _FAILING.search(line) and not _PASSING.search(line)}
    failing = [n for n, line in enumerate(lines) if line in alarming]
    nearby = [near for n in failing[:50] for near in (n + 1, n + 2) if near < len(lines)]
    short = sum(map(len, lines)) + len(lines) <= _MOST_CHARACTERS
    filler = backwards if short or not failing else ()
    chosen: dict[int, str] = {}
    room = _MOST_CHARACTERS
    for n in (*backwards[:3], *failing[:200], *backwards[:_LAST_LINES], *nearby, *filler[:3000]):
        if n not in chosen:
            line = printable(lines[n], "\t")
            if (room := room - len(line) - 1) < 0:
                break
            chosen[n] = line
    parts = (
        f"...\n{chosen[n]}" if n and n - 1 not in chosen else chosen[n] for n in sorted(chosen)
    )
    return "\n".join(parts)
