"""Markdown that holds anybody's words."""

import html
import re
from collections.abc import Iterable, Sequence

from canary.report.terminal import printable


def grid(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def text(words: str) -> str:
    """Observations and harness files may be anybody's, so their words are never markup."""
    return re.sub(r"([\\`*_\[\]<>|&#~])", r"\\\1", printable(words).replace("\n", " "))


def code(words: str) -> str:
    flat = printable(words).replace("\n", " ").replace("|", "\\|")
    fence = "`" * (max(map(len, re.findall("`+", flat)), default=0) + 1)
    return f"{fence}{flat}{fence}" if fence == "`" else f"{fence} {flat} {fence}"


def fenced(words: str, language: str = "") -> str:
    fence = "`" * max(max(map(len, re.findall("`+", words)), default=0) + 1, 3)
    return f"{fence}{re.sub('[^a-z]', '', language)}\n{printable(words)}\n{fence}"


def folded(summary: str, blocks: list[str]) -> list[str]:
    """Hides the blocks behind a summary that can be opened. No blocks give nothing."""
    opening = f"<details><summary>{html.escape(printable(summary))}</summary>".replace("\n", " ")
    return [opening, *blocks, "</details>"] if blocks else []


def link(heading: str) -> str:
    """Links to the heading with these words, by the anchor that forges give it."""
    anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
    return f"[{text(heading)}](#{anchor})"
