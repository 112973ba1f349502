"""Reads the commands that the manual shows. docs/internals/architecture.md gives the rules."""

import re
import shlex
from dataclasses import dataclass
from functools import cache

import click
from markdown_it import MarkdownIt

from canary.cli.main import group
from tests.support import ROOT

PAGES = ["README.md", *sorted(str(p.relative_to(ROOT)) for p in (ROOT / "docs").rglob("*.md"))]
# By how each begins. No output may be shown for these, since nothing would check it.
NOT_RUN = {
    "make ": "Each target installs packages, or runs the tests that this one is among.",
    "pipx install ": "It needs the network. `make package` installs the wheel.",
    "sudo ": "It changes the machine.",
    "canary verify claude-code@latest": "It fetches a release with npm.",
    "canary bisect ": "It fetches releases with npm.",
    "canary check --harness antigravity@": "It needs a session of a harness that has no launch.",
}
# What differs from one run to the next, or when a newer release is measured.
_VARYING = {
    r"\b\d+(\.\d+)? ?m?s\b": "TIME",
    r"\b\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?": "DATE",
    r"\b\d+\.\d+\.\d+\b": "VERSION",
    r"\b\d+(\.\d+)? [kMG]B\b": "SIZE",
    r"\b[0-9a-f]{8}(-?[0-9a-f]{4,})*\b": "ID",
    r"\b\d+ (second|minute)s? ago": "AGO",
    r"\S+\.jsonl(:\d+)?": "TRANSCRIPT",
}
# A terminal shows a bar in their place, which vanishes.
_PROGRESS = re.compile(r"(?m)^.*: \d+ launch(es)?\n")
_GAP = re.compile(r"(?m)^ *\.\.\.$")


@dataclass
class Command:
    line: int
    text: str
    shown: str | None = None  # None in an `sh` block

    @property
    def excuse(self):
        return next((start for start in NOT_RUN if self.text.startswith(start)), None)


@dataclass
class SetUp:
    """A comment such as `<!-- test: in examples/team -->`."""

    line: int
    verb: str
    words: list[str]
    block: str = ""  # the one that follows, for `save` and `append`


@cache
def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse((ROOT / page).read_text())


def inline(page, kind):
    return [child for token in tokens(page) for child in token.children or () if child.type == kind]


def steps(page):
    found, waiting = [], None
    for token in tokens(page):
        if token.type == "html_block":
            if comment := re.fullmatch(r"<!-- test: (.*) -->\s*", token.content):
                verb, *words = comment[1].split()
                found.append(SetUp(token.map[0] + 1, verb, words))
                waiting = found[-1] if verb in ("save", "append") else None
        elif token.type == "fence" and waiting:
            waiting.block, waiting = token.content, None
        elif token.type == "fence" and token.info in ("console", "sh"):
            found += commands_in(token.content, token.map[0] + 2, console=token.info == "console")
    return found


def commands_in(block, first_line, *, console):
    found, continued, heredoc = [], False, None
    for number, line in enumerate(block.splitlines(), first_line):
        if continued or heredoc:
            found[-1].text += f"\n{line}"
            continued, heredoc = line.endswith("\\"), None if line == heredoc else heredoc
        elif console and not line.startswith("$ "):
            found[-1].shown += f"{line}\n"
        elif line.strip():
            found.append(Command(number, line.removeprefix("$ "), "" if console else None))
            opened = re.search(r"<<'(\w+)'", line)
            continued, heredoc = line.endswith("\\"), opened and opened[1]
    return found


def commands(page):
    return [step for step in steps(page) if isinstance(step, Command)]


def fits(shown, printed):
    """A line of `...` stands for whatever is left out. Where lines break does not count."""
    parts = (re.escape(_steady(part)) for part in _GAP.split(shown))
    return bool(re.fullmatch(".*".join(parts), _steady(_PROGRESS.sub("", printed))))


def _steady(text):
    text = " ".join(text.split())
    for pattern, name in _VARYING.items():
        text = re.sub(pattern, name, text)
    return text


def parse(text):
    """Raises what canary's own parser raises. It runs nothing."""
    _, name, *words = shlex.split(text.replace("\\\n", " "), comments=True)
    # click keeps the help option that it first makes, so it must get the real settings.
    top = click.Context(group, **group.context_settings)
    group.get_command(top, name).make_context(name, words, top)


def unknown_flags(text):
    """For a command that a sentence names, which may lack its arguments."""
    _, name, *words = shlex.split(text.split(" -- ")[0])
    command = group.get_command(click.Context(group), name)
    if isinstance(command, click.Group) and words:
        command = command.commands[words[0]]
    known = {"--help", *(flag for each in command.params for flag in each.opts)}
    return [word for word in words if re.match(r"--?\w", word) and word not in known]
