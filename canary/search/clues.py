"""What the search knows of a hook and its project, from their files."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from canary.config.matchers import filters, passes_filters
from canary.config.mods import is_narrowed
from canary.config.reading import read_document
from canary.config.secrets import Secrets
from canary.config.setup import ConfiguredHook, Setup
from canary.core.git import git_output
from canary.core.trees import text_of
from canary.scripts.answering import code_of
from canary.scripts.files import all_files, is_code, own_scripts
from canary.scripts.invocation import invocation_of
from canary.scripts.literals import Written, in_code, literals_in
from canary.scripts.printing import head
from canary.scripts.state import sets_variable
from canary.search.common import common
from canary.search.examples import NAME, examples_of
from canary.search.triggers import SESSION, Trigger
from canary.watching.notes import Code, Place, Watched

_NO_CLUE = re.compile(
    r"(?i)\W*|-{1,2}\w|\d+|.|true|false|null|none|empty|utf-?8|__main__|string|object|function|number"
    r"|undefined|win32|darwin|linux|/dev/null|allow|deny|block|ask|warn|-(eq|ne|gt|lt|ge|le)"
)
_MOST_FILES, _LONGEST_FILE, _MOST_TRACKED = 60, 100_000, 2000


class Clues:
    def __init__(self, setup: Setup, hook: ConfiguredHook, usual_ending: str) -> None:
        self.setup, self.hook, self.usual_ending = setup, hook, usual_ending
        self.new_file = str(setup.start / f"{NAME}{usual_ending}")
        self.files = {p: text for p, text in all_files(setup, hook).items() if not _is_private(p)}
        self._invocation = invocation_of(setup, hook)
        self.written = list(in_code(self._invocation.command_line, "bash"))
        for rule in map(str, filters(hook).values()):
            self.written.append(Written(re.sub(r"^\w+\((.*?)(:\*)?\)$", r"\1", rule), "tested"))
        self.scripts = {p: text for p, text in own_scripts(setup, hook).items() if is_code(p)}
        self._read(self.scripts)
        self._direct = set(self.written)
        self._read({p: text for p, text in self.files.items() if p not in self.scripts})
        self._private: dict[Path, str] = {}
        self._secrets = Secrets()

    def take_in(self, watched: Watched) -> None:
        """Notes the files that a run showed to be a part of the hook."""
        code = {Path(file): each.text for file, each in watched.code.items() if file[0] != "<"}
        if code.keys() - self.files.keys():
            self.files |= code
            for name in ("code", "words"):
                vars(self).pop(name, None)
        read = (t for t in watched.tests if t.kind == "file" and t.wanted == ("read",) and t.passed)
        for path in {Path(str(each.subject)) for each in read} - {*self.files, *self._private}:
            text = head(path, _LONGEST_FILE).decode(errors="replace")
            if _is_private(path):
                self._private[path] = text
                self._secrets = Secrets(map(read_document, self._private))
            elif text and len(self.files) < _MOST_FILES and not is_code(path):
                self.files[path] = text

    def is_public(self, text: str) -> bool:
        """What a hook compares with may be a secret, and a trigger is shown and kept."""
        is_held = len(text) > 3 and any(text in each for each in self._private.values())
        is_given = any(len(value) > 7 and value in text for value in os.environ.values())
        is_secret = is_held or (is_given and self.hidden(text) != text)
        return not is_secret or text in self.code

    def hidden(self, text: str) -> str:
        return self._secrets.hide(text)

    def as_shown(self, text: str) -> str:
        """With no secret, and with a path as short as the person would write it."""
        text = text.replace(SESSION, "SESSION_ID").replace(f"{self.setup.root}/", "")
        return self.hidden(text.replace(f"{Path.home()}/", "~/"))

    def located(self, place: Place, code: Mapping[str, Code]) -> tuple[str, int]:
        """Code that stands in a command has the place of that command."""
        while place.file.startswith("<"):
            place = code[place.file].started_at or Place(str(self.hook.source.path), self.hook.line)
        return place

    def place(self, name: str) -> Path | None:
        """For a file of a trigger. Never one of the hook's own, which it would stumble over."""
        setup = self.setup
        path = Path(os.path.normpath(setup.root / os.path.expanduser(name)))
        own = {*filter(is_code, self.files), *(source.path for source in setup.sources)}
        inside = path.is_relative_to(setup.root) or path.is_relative_to(Path.home())
        blocked = os.path.isdir(path) or any(map(os.path.isfile, path.parents)) or len(name) > 250
        return path if inside and not blocked and path not in own and name.isprintable() else None

    @cached_property
    def branch(self) -> str:
        return os.fsdecode(git_output(self.setup.root, "branch", "--show-current") or b"").strip()

    @cached_property
    def tracked(self) -> list[Path]:
        """Files that a trigger may change, since `git diff` shows only those that git knows."""
        names = os.fsdecode(git_output(self.setup.root, "ls-files", "-z") or b"").split("\0")
        paths = (self.setup.root / n for n in names[:_MOST_TRACKED] if n[:1] not in ("", "."))
        return [path for path in paths if path not in self.files and not _is_private(path)]

    @cached_property
    def arguments(self) -> list[str]:
        """The names that it may read of a tool that canary does not know."""
        reads = r"""(?:tool_?[iI]nput|args)\W{1,4}(?:get\(["'])?(\w+)"""
        if code := code_of(self.hook):  # a mod's event has the arguments as its own fields
            fields = re.findall(r"\be\.(?!tool\b)(\w+)", text_of(code[0]))
            return list(dict.fromkeys(fields))[:8] or ["query"]
        return list(dict.fromkeys(re.findall(reads, self.code)[:8] or ["query"]))

    def is_a_harness_variable(self, name: str) -> bool:
        prefixes = {each.id.partition("-")[0].upper() for each in self.setup.registry.harnesses}
        return name.partition("_")[0] in (*prefixes, "PLUGIN", "TOOL")

    @property
    def is_filtered(self) -> bool:
        """Whether a condition in its config may keep it from a harmless call."""
        return bool(filters(self.hook)) or is_narrowed(self.hook)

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

    def reads_variable(self, name: str) -> bool:
        """From the environment: no script of the hook's gives it a value of its own."""
        read = rf"""(\$\{{?|env\.|environ(\.get)?[(\[]["']|getenv\(["']|env\[["']){name}\b"""
        return bool(re.search(read, self.code)) and not sets_variable(self.code, name)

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


def _is_private(path: Path) -> bool:
    """What such a file holds must not turn up in a trigger."""
    return bool(
        re.search(
            r"(?i)^\.(env|n[ep][tm]rc|pypirc)|credential|\.(pem|key)$|^id_|^secrets?\.", path.name
        )
    )
