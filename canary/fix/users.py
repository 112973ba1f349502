"""Finds the files, other than hooks, that use a script and may count on what it prints."""

import json
import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from canary.config.project_settings import FILE
from canary.config.setup import Setup, Source
from canary.core.git import git_output, git_path
from canary.core.jsondata import strings
from canary.scripts.files import all_files
from canary.scripts.printing import head

_ONLY_MENTION = re.compile(r"(?i)\.(md|mdc|rst|txt|log|jsonl|lock|pyc)$|^\.git(ignore|attributes)$")
_MOST_FILES, _LONGEST = 20_000, 1 << 20


def other_user(script: Path, setups: list[Setup]) -> Path | None:
    """`script` is a real path. Hooks do not count, since a repair is tried on each of them."""
    of_hooks = {path for s in setups for hook in s.hooks for path in all_files(s, hook)}
    names = {script.name, *(path.name for path in of_hooks if path.resolve() == script)}
    pattern, root = _pattern(script, names), setups[0].root
    sources = {source.path.resolve(): source for setup in setups for source in setup.sources}
    known = {path.resolve() for path in of_hooks} | {script, (root / FILE).resolve()}
    for path in _candidates(root, script, {script.stem, *names}):
        if source := sources.get(path.resolve()):
            if pattern.search(_beside_its_hooks(source, setups)):
                return path
        elif path.resolve() not in known and not _ONLY_MENTION.search(path.name):
            text = re.sub(rb"(?m)^\s*(#|//).*", b"", head(path, _LONGEST))
            if b"\0" not in text and pattern.search(os.fsdecode(text)):
                return path
    return None


def _pattern(script: Path, names: set[str]) -> re.Pattern[str]:
    """It fits the file's name, and an import that leaves out the ending."""
    named, stem = "|".join(map(re.escape, sorted(names))), re.escape(script.stem)
    forms = [rf"(?<![\w.-])(?:{named})(?![\w-])"]
    if script.suffix == ".py":
        forms.append(rf"(?:\b(?:import|from)|-m)\s+(?:[\w.]+(?:\.|\s+import\s+))?{stem}\b")
    elif script.suffix:
        forms.append(rf"""/{stem}["']""")
    return re.compile("|".join(forms))


def _candidates(root: Path, script: Path, words: set[str]) -> Iterator[Path]:
    patterns = [flag for word in words for flag in ("-e", word)]
    if hooks := git_path(root, "hooks"):
        listed = git_output(root, "grep", "-lzIF", "--untracked", *patterns) or b""
        yield from (root / os.fsdecode(name) for name in listed.split(b"\0")[:-1])
        yield from (path for path in hooks.glob("*") if path.suffix != ".sample")
    else:
        walked = (Path(top, name) for top, _, names in os.walk(root) for name in names)
        yield from islice(walked, _MOST_FILES)
    if not script.is_relative_to(root.resolve()):
        yield from script.parent.iterdir()


def _beside_its_hooks(source: Source, setups: list[Setup]) -> str:
    """The texts of a config file that belong to no hook, such as the command of a status line."""
    hooks = [hook.path for s in setups for hook in s.hooks if hook.source.path == source.path]
    texts = strings(source.document.data)
    return json.dumps([t for at, t in texts if not any(at[: len(own)] == own for own in hooks)])
