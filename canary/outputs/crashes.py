"""Tells a hook that broke from one that reports, on purpose, that something else did."""

import os
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from canary.core.reasons import Reason
from canary.outputs.chatter import own_words

NOT_LAUNCHED = (126, 127)
_SHELLS = ("sh", "bash", "dash", "zsh", "ksh")
# Who complains, and then of what.
_SHELL_LINE = re.compile(r"(?P<who>[^:\n]+):(?: -c:| eval:)?(?: line)? ?\d+: (?P<what>.*)")
_UNPARSED = re.compile(r"(?i)syntax error|unexpected EOF|parse error|illegal option|^\[\[: not f")
_FATAL = re.compile(r"(?i)bad substitution|unbound variable|parameter not set|cannot open|can't op")
_STUMBLES = re.compile(
    r"not found|No such file or directory|Permission denied|unexpected operator|can't cd"
)
_NO_SCRIPT = re.compile(
    r"""(?m)^(?:\S*python[\w.]*: (?:can't open file|No module named) .*"""
    r"|\S*sh: (?:0: )?(?:cannot open|Can't open) .*"
    r"|\S*ruby: No such file or directory .*|Can't open perl script .*"
    r"|error: (?:Failed to spawn: |Module not found ).*"
    r"|Error: Cannot find module .*(?=[\s\S]*requireStack: \[\]))"
)
_FAILED_RUNNER = re.compile(
    r"(?m)^(?:npm (?:error|ERR!) (?:code E(?!LIFECYCLE)\w+|could not determine|Missing script).*"
    r"|error: (?:Failed to (?:fetch|download|prepare|parse)|Request failed|No (?:interpre|solu)).*"
    r"|  \u00d7 (?:Failed to|No solution found).*"
    r"|jq: (?:error|parse error|invalid JSON|Unknown |\d+ compile error).*)"
)
_NO_NETWORK = re.compile(
    r"(?im)^.*(?:failure in name resolution|could not resolve host|name or service not known"
    r"|network is unreachable|network was disabled|dns error"
    r"|\b(?:ENOTFOUND|EAI_AGAIN|ENETUNREACH)\b).*"
)
# How each interpreter ends an uncaught error, and where it names the script.
_UNCAUGHT = [
    (re.compile(ending), re.compile(place))
    for ending, place in (
        (r"(?m)^ +\S.*\n(?P<what>[\w.]+(?:Error|Exception|Expired|Interrupt)\b.*)(?:\n\S.*){0,3}\Z",
         r'(?m)^ *File "([^"]+)", line \d+'),
        (r"(?m)^(?P<what>\w*Error\b.*)[\s\S]*^(?:Node\.js|Bun) v\d.*\Z",
         r"(?m)(?:^|[ (])(\[eval\]|(?:file://)?/[^:()\n]+):\d+"),
        (r"(?m)^(?P<what>\S+:\d+:in .* \([\w:]+\))$", r"(?m)^(\S+):\d+:in "),
        (r"(?m)^(?P<what>Can't locate .*|syntax error at .*)", r" at (\S+) line \d+"),
    )
]  # fmt: skip
_INLINE = ("<string>", "<stdin>", "[eval]", "-e")
_SIGNALS = {132: "SIGILL", 134: "SIGABRT", 135: "SIGBUS", 136: "SIGFPE", 139: "SIGSEGV"}
_READ = 20_000  # characters, from the end


@dataclass(frozen=True)
class Crash:
    reason: Reason
    words: str  # the line that names the error


def crash_in(
    stderr: str,
    status: int,
    scripts: Collection[str],
    subject: str,
    *,
    chosen: bool,
    command: str | None = None,
) -> Crash | None:
    """`scripts` are the names of the hook's own files, and `subject` is the call that it was sent.

    A `chosen` status is one that a working hook may end with, so the error must be the hook's own.
    A runner's error is then its own only if the `command` starts that runner, or is not known.
    """
    text = own_words(stderr[-_READ:])

    def is_own(place: str) -> bool:
        name = os.path.basename(place)
        if name in (*scripts, *_SHELLS, *_INLINE):
            return True
        return not chosen and name not in subject

    runner = _FAILED_RUNNER.search(text)
    if runner and chosen and not _is_the_hooks_own(runner, status, command):
        runner = None
    # A hook that refuses may quote a test that lacked the network.
    if status and (runner or not chosen) and (offline := network_failure(text)):
        return offline
    if status in _SIGNALS:
        return Crash(Reason.CRASHED, f"it was ended by {_SIGNALS[status]}")
    if (found := _NO_SCRIPT.search(text)) and not (chosen and text[: found.start()].strip()):
        return Crash(Reason.MISSING_SCRIPT, found[0])
    if runner:
        return Crash(Reason.CRASHED, runner[0].strip())
    return _uncaught(text, is_own) or _in_shell(text, is_own, relays=chosen and status != 0)


def network_failure(stderr: str) -> Crash | None:
    found = _NO_NETWORK.search(stderr[-_READ:])
    return Crash(Reason.NO_NETWORK, found[0].strip()) if found else None


def _is_the_hooks_own(runner_error: re.Match[str], status: int, command: str | None) -> bool:
    """Tells a runner's error from one that the hook only quotes."""
    if runner_error.start():
        return False
    if command is None or not status:
        return True
    # npm and jq open an error with their names, and uv does not.
    opening = re.split(r"[ :]", runner_error[0])[0]
    program = {"jq": "jq", "npm": "np[mx]"}.get(opening, "uvx?")
    return bool(re.search(rf"\b{program}\b", command))


def _uncaught(text: str, is_own: Callable[[str], bool]) -> Crash | None:
    for ending, place in _UNCAUGHT:
        endings, places = list(ending.finditer(text)), place.findall(text)
        if endings and places and is_own(places[0]):
            what = endings[-1]["what"]
            unparsed = re.match(r"(Syntax|Indentation|Tab)Error|syntax error", what)
            ran = "Traceback" in text or "JSON" in what or "at Object" in text
            return Crash(Reason.SYNTAX_ERROR if unparsed and not ran else Reason.CRASHED, what)
    return None


def _in_shell(text: str, is_own: Callable[[str], bool], *, relays: bool) -> Crash | None:
    """A hook that `relays` a check's output may quote a shell that lacked something."""
    lines = text.split("\n")
    own = [m for line in lines if (m := _SHELL_LINE.fullmatch(line)) and is_own(m["who"])]
    last = [found for found in own if found[0] in lines[-3:]]
    for found in last if relays else own:
        if _UNPARSED.search(found["what"]):
            return Crash(Reason.SYNTAX_ERROR, found[0])
        if _FATAL.search(found["what"]):
            return Crash(Reason.CRASHED, found[0])
    stumbles = [found[0] for found in own if _STUMBLES.search(found["what"])]
    if stumbles and (len(own) == len(lines) or not relays):
        return Crash(Reason.CRASHED, stumbles[0])
    return None
