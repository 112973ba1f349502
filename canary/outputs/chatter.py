"""The lines that a runner such as uv or npx prints around a hook. They are not the hook's words."""

import re
from itertools import dropwhile

_LINES = (
    # uv
    r"((I|Uni)nstalled|Resolved|Prepared|Audited|Checked) \d+ packages? in .*",
    r"Bytecode compiled \d+ files? in .*",
    r" *(Downloading|Downloaded) [\w.+-]+( \(.*\))*",
    r" *(Building|Built) [\w.-]+(==| @ )\S+",
    r" [-+] [\w.-]+==\S+",
    r"Using (CPython|Python|PyPy) \d.*",
    r"(Creating|Removed) virtual environment at: .*",
    r"Reading inline script metadata from.*",
    r"warning: (Failed to hardlink files|`VIRTUAL_ENV=|No `requires-python`).*",
    r" +If (the cache and target directories|this is intentional, set `export UV_).*",
    # npm, pnpm, yarn, bun and deno
    r"npm (warn|WARN|notice)\b.*",
    r"> (@?[\w./-]+)?@[\w.-]* \S+.*",
    r"(Progress: resolved|Packages: [+-])\d*.*",
    r"yarn run v\d.*|Done in [\d.]+m?s\b.*",
    r"Resolving dependencies|Resolved, downloaded and extracted.*|Saved lockfile",
    r"Download (https|npm|jsr):.*",
    # go and cargo
    r"go: (downloading|finding) .*",
    r" +(Compiling \S+ v\d|Finished `?(dev|release)|Running `target/).*",
    # interpreters
    r"\(node:\d+\) (\[\w+\] )?\w*Warning: .*|\(Use `node --trace-.*",
    r"\S+:\d+: \w*(Deprecation|Syntax|Future|NotOpenSSL)Warning: .*",
    r".*sh: (line \d+: )?warning: setlocale: .*",
)  # fmt: skip
_CHATTER = re.compile("|".join(f"(?:{line})" for line in (*_LINES, r"\s*")))
_WARNING = re.compile(r"\A(\S+:\d+: \w+Warning: .*)\n  \S.*")  # and the line that it quotes
_EDGE = 200  # lines


def own_words(text: str) -> str:
    """Only the edges are cut, so that what is left still stands whole in a request."""
    lines = _WARNING.sub(r"\1", text).split("\n")
    for _ in ("start", "end"):
        lines = [*dropwhile(_CHATTER.fullmatch, lines[:_EDGE]), *lines[_EDGE:]][::-1]
    return "\n".join(lines).strip()
