"""States of the project that a hook may wait for: its own files, a dirty tree, a failing check."""

import json
import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from canary.core.git import git_output
from canary.scripts.printing import head
from canary.search.clues import Clues
from canary.search.common import common
from canary.search.examples import NAME
from canary.search.triggers import PLAIN
from canary.session.scene import Scene

_LONGEST_MODEL, _MOST_LINES, _MOST_DIRTY, _MOST_WALKED = 20_000, 120, 30, 2000
_COPIES = re.compile(r"[._-](example|sample|template|tmpl|dist)\b")
_BRANCHES = ("main", "master")


class Scenes:
    def __init__(self, clues: Clues) -> None:
        self._clues, self._root = clues, clues.setup.root
        self._models = {path: self._models_for(path) for path in clues.missing}
        for path, models in self._models.items():
            for text in models:
                clues.add_rules(path, text)

    @cached_property
    def flawed(self) -> str:
        """Content with everything in it that the hook, or any hook, may object to."""
        lines = [*self._clues.texts[:_MOST_LINES], *common().flaws, *common().secrets]
        return "".join(f"{line}\n" for line in dict.fromkeys(["canary_value = 1", *lines]))

    def to_try(self, paths: list[Path], *, looks_around: bool) -> Iterator[Scene]:
        """All at once first. One thing may silence the hook, so each is then tried by itself."""
        clues, uses_git = self._clues, "git" in self._clues.words
        dirty = self._dirty(paths) if uses_git or looks_around else {}
        named = [self._named(variant) for variant in range(3)]
        branch = next((name for name in _BRANCHES if name in clues.words and uses_git), "")
        staged = bool(dirty and {"cached", "staged"} & set(clues.words))
        yield Scene(dirty | named[0], clues.opt_ins, clues.checks, branch, staged)
        yield Scene(dirty, {}, clues.checks, staged=staged)
        yield from (Scene(files) for files in named)
        yield from (Scene(dirty), Scene(failing=clues.checks), Scene(branch=branch))
        yield from (Scene(files={path: text}) for path, text in named[0].items())

    def _named(self, variant: int) -> dict[Path, str]:
        """Each missing file: like one that the hook ships, with what it looks for, or plain."""
        files = {}
        for path, models in self._models.items():
            contents = [*models[:1], *self._invented(path)]
            files[Path(str(path).replace("*", NAME))] = contents[min(variant, len(contents) - 1)]
            if "*" in path.name and not variant:
                copies = enumerate(models[1:], 2)
                files |= {Path(str(path).replace("*", f"{NAME}{n}")): text for n, text in copies}
        return files

    def _invented(self, path: Path) -> list[str]:
        clues = self._clues
        if path.suffix == ".json":
            keys = (
                each.text.lstrip(".").partition(" ")[0]
                for each in clues.written
                if each.use == "key"
            )
            table = {key: _value_for(key) for key in keys if key.isidentifier() and key.islower()}
            return [json.dumps(table) + "\n", "{}\n", '["canary"]\n']
        lines = [text for text in clues.tested[:_MOST_LINES] if text != "---"]
        keys = (text[:-1] for text in lines if re.fullmatch(r"\w+:", text))
        header = "".join(f"{key}: {json.dumps(_value_for(key))}\n" for key in keys)
        if header and "---" in clues.code:
            return [f"---\n{header}---\nCarry on with the task.\n", PLAIN]
        return ["".join(f"{line}\n" for line in ["canary_value = 1", *lines]), PLAIN]

    def _models_for(self, missing: Path) -> list[str]:
        """Templates and examples that come with the hook."""
        name = missing.name
        ending = name.rpartition("*")[2] if "*" in name and name.count(".") > 2 else None
        models = (
            path
            for path in self._shipped
            if _COPIES.sub("", path.name) == name or (ending and path.name.endswith(ending))
            if re.search(r"(?i)template|example|sample", f"{path.parent.name}/{path.name}")
        )
        contents = (head(path, _LONGEST_MODEL) for path in models if not name.startswith(".env"))
        texts = (c.decode(errors="replace") for c in contents if 0 < len(c) < _LONGEST_MODEL)
        switched_on = (re.sub(r'(enabled"?: *)false', r"\1true", text) for text in texts)
        return list(dict.fromkeys(switched_on))[:5]

    @cached_property
    def _shipped(self) -> list[Path]:
        found: list[Path] = []
        for top, folders, names in os.walk(self._clues.hook.source.plugin or self._root):
            folders[:] = sorted(set(folders) - {".git", "node_modules", ".venv"})
            found += (Path(top, name) for name in sorted(names))
            if len(found) > _MOST_WALKED:
                break
        return sorted(found, key=lambda path: len(path.parts))

    def _dirty(self, paths: list[Path]) -> dict[Path, str]:
        """New files, and a tracked one of each ending, since `git diff` shows only those."""
        new = [
            p
            for p in paths
            if NAME in p.name and p.is_relative_to(self._root) and ".git" not in p.parts
        ]
        files = dict.fromkeys(new[:_MOST_DIRTY], self.flawed)
        listed = os.fsdecode(git_output(self._root, "ls-files", "-z") or b"").split("\0")[
            :_MOST_WALKED
        ]
        own = {*self._clues.files, *(source.path for source in self._clues.setup.sources)}
        endings = {path.suffix for path in files} - {".json", ".yaml", ".yml", ".toml", ".sh"}
        for path in (self._root / name for name in listed if name[:1] not in ("", ".")):
            if (
                path.suffix in endings
                and path not in own
                and "hook" not in str(path.relative_to(self._root))
            ):
                endings.remove(path.suffix)
                files[path] = self.flawed
        return files


def _value_for(key: str) -> object:
    if re.search(r"(?i)enabled|active|^on$", key):
        return True
    return 100 if re.search(r"(?i)max|limit", key) else 1
