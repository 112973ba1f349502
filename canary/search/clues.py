"""What a hook's own files say about the things that it waits for."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import filterfalse, islice
from pathlib import Path

from canary.config.matchers import filters, passes_filters
from canary.config.setup import ConfiguredHook, Setup
from canary.scripts.files import all_files, is_code, own_scripts
from canary.scripts.invocation import invocation_of
from canary.scripts.literals import UNKNOWN, Written, in_code, literals_in
from canary.scripts.printing import head
from canary.search.common import common
from canary.search.examples import NAME, examples_of
from canary.search.triggers import Trigger

_NO_CLUE = re.compile(
    r"(?i)\W*|-{1,2}\w|\d+|.|true|false|null|none|empty|utf-?8|__main__|string|object|function|number"
    r"|undefined|win32|darwin|linux|/dev/null|allow|deny|block|ask|warn|-(eq|ne|gt|lt|ge|le)"
)
_FILE_NAME = re.compile(r"(~/)?[\w@.*+-]+(/[\w@.*+-]+)*")
_OPT_IN = re.compile(
    r"\b(?!\w*(?:DISABLE|DEBUG|LOG))[A-Z_]*(?:ENABLE|ACTIVE|STRICT|ENFORCE)[A-Z_]*\b"
)
_MOST_MISSING, _MOST_RULE_FILES, _LONGEST_RULE_FILE = 24, 20, 100_000


class Clues:
    def __init__(self, setup: Setup, hook: ConfiguredHook) -> None:
        self.setup, self.hook = setup, hook
        self.files = {p: text for p, text in all_files(setup, hook).items() if not _is_private(p)}
        self._invocation = invocation_of(setup, hook)
        self.written = list(in_code(self._invocation.command_line, "bash"))
        for rule in map(str, filters(hook).values()):
            self.written.append(Written(re.sub(r"^\w+\((.*?)(:\*)?\)$", r"\1", rule), "tested"))
        self.scripts = {p: text for p, text in own_scripts(setup, hook).items() if is_code(p)}
        self._read(self.scripts)
        self._direct = set(self.written)
        self._read({p: text for p, text in self.files.items() if p not in self.scripts})
        self._read(rules := dict(islice(self._rule_files(), _MOST_RULE_FILES)))
        self.files |= rules

    @property
    def is_filtered(self) -> bool:
        """Whether a condition in its config may keep it from a harmless call."""
        return bool(filters(self.hook))

    @cached_property
    def code(self) -> str:
        scripts = (text for path, text in self.files.items() if is_code(path))
        whole = "\n".join([self._invocation.command_line, *scripts])
        return re.sub(r"(?m)^\s*(#|//|\* ).*", "", whole)

    @cached_property
    def words(self) -> list[str]:
        return list(dict.fromkeys(re.findall(r"[A-Za-z_]\w+", self.code)))

    @cached_property
    def texts(self) -> list[str]:
        """What it tests for comes first, with one example of each before a second of any."""
        return list(dict.fromkeys([*self.tested, *self._examples("other")]))

    @cached_property
    def tested(self) -> list[str]:
        return self._examples("tested")

    @cached_property
    def checks(self) -> tuple[str, ...]:
        """The tests and linters that it may run, as a command or as a list of words."""

        def is_named(check: str) -> bool:
            words = r"""["',\s\[]+""".join(map(re.escape, check.split()))
            return bool(re.search(rf"(?<![\w./-]){words}(?![\w.-])", self.code))

        return tuple(filter(is_named, common().checks))

    @cached_property
    def opt_ins(self) -> dict[str, str]:
        """Variables that may turn it on."""
        value = "true" if re.search(r"""==?\s*["']?true""", self.code) else "1"
        names = (name for name in _OPT_IN.findall(self.code) if self.reads_variable(name))
        return dict.fromkeys(names, value)

    @cached_property
    def missing(self) -> list[Path]:
        """The files that it names and that are not there. A star stays a star."""
        places = (path for path in self._named() if not any(self._matching(path)))
        endings = {f".{each}" for each in common().endings.split()}
        wanted = (
            path
            for path in places
            if path.name.strip("*.") and path.name not in endings and not path.name.startswith("*.")
            if "." in path.name or path.parent.name.startswith(".") or self._is_looked_for(path)
            if not any(map(os.path.isfile, path.parents))
        )
        found = list(islice(wanted, _MOST_MISSING))
        named = {path: Path(str(path).replace("*", NAME)) for path in found}
        folders = {parent for path in named.values() for parent in path.parents}
        return [path for path in found if named[path] not in folders]

    def reads_variable(self, name: str) -> bool:
        """From the environment: no script of the hook's gives it a value of its own."""
        read = rf"""(\$\{{?|env\.|environ(\.get)?[(\[]["']|getenv\(["']|env\[["']){name}\b"""
        assigned = rf"(?m)(^|[\s;]){name}=(?!\W*\$\{{?{name}\b)|\b(read|for)\b[^;&|\n$]*\b{name}\b"
        return bool(re.search(read, self.code)) and not re.search(assigned, self.code)

    def lets_through(self, trigger: Trigger) -> bool:
        """A guess at the hook's filter. The harness has the last word."""
        hook, action = self.hook, trigger.action
        if not filters(hook):
            return True
        if action.kind == "shell" and (passes := passes_filters(hook, action.text)) is not None:
            return passes
        globs = re.findall(r"\((.*?)(?::\*)?\)", " ".join(map(str, filters(hook).values())))
        lead = "" if action.kind == "shell" else "*"
        return not globs or any(
            fnmatchcase(action.text, f"{lead}{each.lstrip('./')}*") for each in globs
        )

    def put_own_first(self, shared: Counter[str]) -> None:
        """What several hooks have in common, such as a library, says less about each."""
        self.written.sort(key=lambda each: (each not in self._direct, shared[each.text]))

    @property
    def may_need_the_network(self) -> bool:
        return bool(re.search(r"\b(curl|wget|urlopen|httpx|requests\.\w+\(|fetch\()", self.code))

    def add_rules(self, path: Path, text: str) -> None:
        """For a rule file that canary supplies."""
        self.written[:0] = literals_in(path, text)
        for name in ("tested", "texts"):
            self.__dict__.pop(name, None)

    def _read(self, files: dict[Path, str]) -> None:
        self.written += [each for path, text in files.items() for each in literals_in(path, text)]

    def _examples(self, use: str) -> list[str]:
        own = {path.name for path in self.scripts}
        lists = [examples_of(each.text) for each in self.written if each.use == use]
        ranked = sorted(
            ((n, text) for each in lists for n, text in enumerate(each)), key=lambda p: p[0]
        )
        texts = (text.strip() for _, text in ranked if text.isprintable())
        return list(
            dict.fromkeys(t for t in texts if not _NO_CLUE.fullmatch(t) and Path(t).name not in own)
        )

    def _named(self) -> Iterator[Path]:
        """A variable in front of a path is taken for the project."""
        seen, root, home = set(), self.setup.root, Path.home()
        for each in (each for each in self.written if each.use in ("tested", "other")):
            name = re.sub(rf"^(\.?{UNKNOWN}*/)+", "", each.text) if each.text[:1] != "/" else ""
            if (
                _FILE_NAME.fullmatch(name)
                and ".." not in name
                and not re.match(r"[\d.-]+$|-", name)
            ):
                path = home / name[2:] if name.startswith("~/") else root / name
                if path not in seen and ".git" not in path.parts and not self._is_own(path):
                    seen.add(path)
                    yield path

    def _is_own(self, path: Path) -> bool:
        return any(path.name == each.name for each in self.files)

    def _is_looked_for(self, path: Path) -> bool:
        name = re.escape(path.name)
        return bool(
            re.search(rf"""(-[efs]\s|exists\w*\(|isfile\(|open\()[^\n;&|]*\b{name}\b""", self.code)
        )

    def _rule_files(self) -> Iterator[tuple[Path, str]]:
        """Those that a glob, or a path made of parts, leads to."""
        folders = dict.fromkeys(path.parent for path in self.files)
        for named in self._named():
            inside = named.is_relative_to(self.setup.root)
            beside = [folder / named.relative_to(self.setup.root) for folder in folders if inside]
            for place in ([named] if inside and not named.name.startswith("*.") else []) + beside:
                is_folder = place.parent in folders and place.is_dir()
                for path in filterfalse(
                    is_code, self._matching(place / "*" if is_folder else place)
                ):
                    content = head(path, _LONGEST_RULE_FILE)
                    if (
                        content
                        and b"\0" not in content
                        and path not in self.files
                        and not _is_private(path)
                    ):
                        yield path, content.decode(errors="replace")

    @staticmethod
    def _matching(path: Path) -> list[Path]:
        if "*" in path.name and "*" not in str(path.parent):
            return sorted(path.parent.glob(path.name.replace("**", "*")))[:_MOST_RULE_FILES]
        return [path] if os.path.lexists(str(path).replace("*", NAME)) else []


def _is_private(path: Path) -> bool:
    """What such a file holds must not turn up in a trigger."""
    return bool(
        re.search(
            r"(?i)^\.(env|n[ep][tm]rc|pypirc)|credential|\.(pem|key)$|^id_|^secrets?\.", path.name
        )
    )
