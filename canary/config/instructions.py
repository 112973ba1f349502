"""Finds all that people have written for the model, and tells what one harness looks for."""

import mimetypes
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from canary.config.places import matching_files, user_place
from canary.config.reading import read_document
from canary.config.setup import Setup
from canary.config.texts import Piece, Text
from canary.core.git import git_output
from canary.registry.instructions import FileKind, Instructions, Setting, load_instructions

# Anything else after an @ may be a person, a package or an alias.
_IS_A_DOCUMENT = re.compile(r"(?!/)[^<>{}$]*\.(md|mdx|mdc|txt)|(\.\.?|~)/[^<>{}$]*\.\w+")
_MOST_FOLDERS, _DEEPEST_IMPORT = 20_000, 6


@dataclass(frozen=True)
class Writing:
    """A file's body, or the description in its front matter."""

    text: Text
    kind: FileKind | Literal["import"]
    is_own: bool  # the harness looks for it there
    part: Literal["body", "description"] = "body"
    folder: Path | None = None  # the one that it is for, if that lies below the start
    importer: "Writing | None" = None
    may_be_unknown: bool = False  # so it is listed only if the harness shows that it knows it

    @property
    def path(self) -> Path:
        return self.text.path

    @property
    def pieces(self) -> list[Piece]:
        return self.text.body if self.part == "body" else self.text.description

    @property
    def name(self) -> str:
        usual = self.path.parent.name if self.kind == "skill" else self.path.name.split(".")[0]
        return name if isinstance(name := self.text.fields.get("name"), str) and name else usual

    @property
    def globs(self) -> list[str]:
        """The files that a rule is for."""
        given = next(filter(None, map(self.text.fields.get, ("paths", "applyTo", "globs"))), "")
        listed = given if isinstance(given, list) else re.split(r",(?![^{]*\})", str(given))
        return [each for text in listed if (each := str(text).strip(" \"'[]"))]


@dataclass(frozen=True)
class DeadImport:
    importer: Writing
    line: int
    target: str


class Writings:
    def __init__(self, setup: Setup) -> None:
        self.setup, self.rules = setup, load_instructions(setup.harness.id)
        self.dead_imports: list[DeadImport] = []
        found: dict[Path, Writing] = {}
        for each in self._in_the_usual_places():
            found.setdefault(each.path, each)
        self._follow_imports(found)
        described = [w for w in found.values() if w.kind in ("skill", "subagent")]
        self.all = [*found.values(), *(replace(each, part="description") for each in described)]

    def setting(self, setting: Setting) -> tuple[Any, str]:
        """Its value, and where that comes from."""
        if value := os.environ.get(setting.variable):
            return value, f"${setting.variable}"
        for path in (each for name in setting.files for each in self.files(name, self.setup.root)):
            if value := read_document(path).get(tuple(setting.key)):
                return value, self.setup.spell(path)
        return None, ""

    @cached_property
    def more_names(self) -> list[str]:
        """Those that the settings add. An address is left out, since nothing is fetched."""
        given = self.setting(self.rules.more_names)[0]
        listed = given if isinstance(given, list) else [given]
        return [each for each in listed if isinstance(each, str) and "://" not in each]

    def files(self, pattern: str, folder: Path) -> list[Path]:
        in_home = pattern.startswith("~/")
        place = user_place(self.setup.harness, pattern[2:]) if in_home else (folder, pattern)
        return [each for each in matching_files(*place) if each.is_file()]

    def follows_imports_of(self, writing: Writing) -> bool:
        if writing.importer:
            return self.follows_imports_of(writing.importer)
        return any(fnmatch(writing.path.name, each) for each in self.rules.follows_imports_in)

    def is_private(self, path: Path) -> bool:
        """Whether the people who read a pull request lack it."""
        is_outside = not path.resolve().is_relative_to(self.setup.root.resolve())
        return is_outside or ".local." in path.name or self.is_ignored(path)

    def is_ignored(self, path: Path) -> bool:
        return path in self._ignored

    @cached_property
    def _ignored(self) -> set[Path]:
        root = self.setup.root
        inside = {w.path for w in self.all if w.path.is_relative_to(root)}
        # git refuses the whole list if one path lies behind a link.
        plain = (
            p for p in inside if not any(f.is_symlink() for f in p.parents if root in f.parents)
        )
        given = b"\0".join(map(os.fsencode, plain))
        names = git_output(root, "check-ignore", "-z", "--stdin", given=given) or b""
        return {Path(os.fsdecode(each)) for each in names.split(b"\0")}

    def _in_the_usual_places(self) -> Iterator[Writing]:
        """The harness's own come first."""
        setup = self.setup
        others = (load_instructions(each.id) for each in setup.registry.harnesses)
        yield from self._of(self.rules, is_own=True)
        for name in self.more_names:
            yield from self._by_pattern("instructions", name, is_own=True)
        for rules in others:
            # Another harness's files in the home are nothing that this one should read.
            yield from (w for w in self._of(rules, is_own=False) if setup.root in w.path.parents)
        plugins = {each.base for each in setup.sources if each.scope == "plugin"}
        patterns: dict[FileKind, str] = {"skill": "skills/*/SKILL.md", "subagent": "agents/*.md"}
        for kind, pattern in patterns.items():
            for path in (each for folder in plugins for each in self.files(pattern, folder)):
                yield Writing(Text(path), kind, True, may_be_unknown=True)

    def _of(self, rules: Instructions, *, is_own: bool) -> Iterator[Writing]:
        for kind, patterns in rules.files.items():
            for pattern in (each for each in patterns if is_own or each[0] != "~"):
                yield from self._by_pattern(kind, pattern, is_own=is_own)

    def _by_pattern(self, kind: FileKind, pattern: str, *, is_own: bool) -> Iterator[Writing]:
        start, root = self.setup.start, self.setup.root
        is_plain = kind == "instructions" and "/" not in pattern
        for folder in (*reversed(start.parents), start):
            is_above = not folder.is_relative_to(root)
            if not is_above or (is_plain and is_own):
                for path in self.files(pattern, folder):
                    # A folder's README is for people.
                    is_unsure = is_above or (kind == "subagent" and path.stem.upper() == "README")
                    yield Writing(Text(path), kind, is_own, may_be_unknown=is_unsure)
        for path in self._deeper.get(pattern, ()) if is_plain else ():
            yield Writing(Text(path), kind, is_own, folder=path.parent)

    @cached_property
    def _deeper(self) -> dict[str, list[Path]]:
        """Markdown files below the start, by name. A hidden folder is some tool's own."""
        start, by_name = self.setup.start, dict[str, list[Path]]()
        listed = git_output(start, "ls-files", "-zco", "--exclude-standard", "--", "*.md")
        walked = (
            Path(f, n) for f, _, names in islice(os.walk(start), _MOST_FOLDERS) for n in names
        )
        names = (start / each for each in os.fsdecode(listed or b"").split("\0"))
        for path in walked if listed is None else names:
            folders = path.relative_to(start).parts[:-1]
            if folders and not any(each[0] == "." or each == "node_modules" for each in folders):
                by_name.setdefault(path.name, []).extend([path] if path.is_file() else [])
        return by_name

    def _follow_imports(self, found: dict[Path, Writing]) -> None:
        level = [w for w in found.values() if w.is_own and w.kind in ("instructions", "rule")]
        for _ in range(_DEEPEST_IMPORT):
            importers, level = level, []
            for importer, (line, word) in ((w, each) for w in importers for each in w.text.imports):
                target = word.partition("#")[0].rstrip(".,:;!?")
                path = Path(os.path.normpath(importer.path.parent / os.path.expanduser(target)))
                is_followed, known = self.follows_imports_of(importer), found.get(path)
                if not os.path.isfile(path):
                    if is_followed and _IS_A_DOCUMENT.fullmatch(target):
                        self.dead_imports.append(DeadImport(importer, line, target))
                elif known is None and (
                    _IS_A_DOCUMENT.fullmatch(target) or (is_followed and _is_text(path))
                ):
                    found[path] = Writing(Text(path), "import", True, importer=importer)
                    level.append(found[path])
                elif known and is_followed and known is not importer and not known.importer:
                    found[path] = replace(known, is_own=True, importer=importer)
                    level += [] if known.is_own else [found[path]]


def _is_text(path: Path) -> bool:
    """A picture that is named after an @ is no instruction."""
    return (mimetypes.guess_type(path)[0] or "").partition("/")[0] not in ("image", "audio", "font")
