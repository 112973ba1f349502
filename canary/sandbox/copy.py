"""Views that work on a copy of the project."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from canary.sandbox.clone import Clone, Clones
from canary.sandbox.copying import under
from canary.sandbox.mirror import Mirror, Needs
from canary.sandbox.scratch import Scratch
from canary.sandbox.snapshot import Entries, Snapshot, entries_in
from canary.sandbox.view import NOT_FOUND, View, remove
from canary.tap.changes import MOST_FILES, Files

_PATH = re.compile(r"""(?<![\w/.-])(~|"?\$HOME"?|"?\$\{HOME\}"?|)((?:/[^\s/'"`;|&<>():]+)+)""")


class CopyView(View):
    """It confines nothing. The real path is kept below `top`, as a space in it can be a fault."""

    confines = False

    def __init__(self, box: Scratch, folders: Iterable[Path], clones: Clones) -> None:
        super().__init__(box)
        self.top, home = box.root / "copy", Path.home().resolve()
        self.prefix, self._pool = str(self.top), clones
        self.hooks_env = {"GIT_CEILING_DIRECTORIES": self.prefix}
        # mise trusts a project's settings by their path.
        trusted = filter(None, [os.environ.get("MISE_TRUSTED_CONFIG_PATHS"), self.prefix])
        self.hooks_env["MISE_TRUSTED_CONFIG_PATHS"] = os.pathsep.join(trusted)
        # A home holds credentials, and far more than a project.
        listed = sorted({each for each in folders if not home.is_relative_to(each)})
        self._folders = [f for f in listed if not any(parent in listed for parent in f.parents)]
        if any(map(box.root.is_relative_to, self._folders)):
            self.hooks_env["TMPDIR"] = str(box.tmp)  # the person's is in the real project
        self._clones: list[Clone] = []
        self._prepare()
        for folder in self._folders:
            self._add(clones.take(folder, self._cleared(self.inside(folder)), whole=self.confines))

    def close(self) -> None:
        for clone in (each for each in self._clones if each.real in self._folders):
            self._pool.give_back(clone)

    def inside(self, real: Path) -> Path:
        return under(self.top, real) if self.prefix else real

    def moved(self, text: str) -> str:
        """By any spelling: through a link, or from the home."""

        def move(found: re.Match[str]) -> str:
            path = Path(f"{Path.home() if found[1] else ''}{found[2]}")
            for each in () if path.is_relative_to(self.box.root) else (*path.parents[::-1], path):
                if (real := Path(os.path.realpath(each))) in self._folders:
                    quote = '"' * (found[1].count('"') % 2)
                    return f"{quote}{self.inside(real) / path.relative_to(each)}"
            return found[0]

        if not (self.prefix and self._folders):
            return text
        names = "|".join(re.escape(str(each)) for each in self._folders)
        # The copy may itself lie in the project.
        start = rf"(?<![\w/.-])(?!{re.escape(str(self.box.root))})"
        plain = re.sub(rf"{start}(?:{names})(?![\w.-])", lambda m: self.prefix + m[0], text)
        return _PATH.sub(move, plain)

    def watched(self) -> dict[str, str]:
        return {str(self.top): ""}

    def files(self) -> Files:
        return None if sum(each.size for each in self._clones) > 2 * MOST_FILES else super().files()

    @contextmanager
    def for_a_while(self) -> Iterator[None]:
        yield
        for clone in self._clones:
            clone.undo()

    def is_changeable(self, real: Path) -> bool:
        return any(real.is_relative_to(clone.real) for clone in self._clones)

    def lacked(self, complaint: str) -> str | None:
        if (known := super().lacked(complaint)) or not NOT_FOUND.search(complaint):
            return known
        for name in re.findall(r"[^\s'\"`:]*/[^\s'\"`:]+", complaint) if self.prefix else ():
            for folder in self._folders:
                path = Path(os.path.normpath(self.inside(folder) / name))
                real = str(path).removeprefix(self.prefix)
                if os.path.exists(real) and not os.path.exists(path):
                    return f"{real}, which is not in the copy"
        return f"what the copy leaves out: {', '.join(self.left_out)}" if self.left_out else None

    def _add(self, clone: Clone) -> None:
        self._clones.append(clone)
        dropped = clone.tie(self.prefix, self._read_only(Path("/")), self._folders)
        self.left_out += tuple(map(str, clone.left_out + dropped))

    def _read_only(self, real: Path) -> Path:
        """Where the launch finds the real file."""
        return real

    def _prepare(self) -> None:
        """Runs before anything is copied."""


class ConfinedCopy(CopyView):
    """Around the copy lies a mirror of the machine, and nothing else can be written."""

    confines = True

    def __init__(
        self, box: Scratch, folders: Iterable[Path], clones: Clones, needs: Needs, *, offline: bool
    ) -> None:
        self.offline, self._needs, self._lasting = offline, needs, [box.root]
        self._mirror = Mirror(box.root / "copy", self._aim, needs)
        self._laid: set[Path] = set()
        super().__init__(box, folders, clones)
        self._mirror.fill(self._mirrored, self._folders)
        for real in self._mirror.repositories:
            self._add(Clone(real, self._cleared(self.inside(real))))

    def let_write(self, real: Path) -> None:
        self._lasting.append(real.resolve())

    def make_writable(self, path: Path, itself: bool) -> None:
        """For a path that the launch is about to change, or only to add to its folder."""
        if self.prefix and not path.is_relative_to(self.top):
            return
        real = Path(str(path).removeprefix(self.prefix) or "/")
        if not any(map(real.is_relative_to, (self.box.root, *self._folders))):
            self._mirror.copy_up(real.resolve() if itself else real.parent.resolve())

    def put(self, path: Path, content: bytes | None) -> None:
        self._laid.add(path)
        super().put(path, content)

    @contextmanager
    def for_a_while(self) -> Iterator[None]:
        around, self._laid = self._around, set()
        yield
        for path in self._laid:  # they may be in a folder that is too large to check each time
            place, real = self._cleared(path), Path(str(path).removeprefix(self.prefix))
            if real.is_file():
                shutil.copy2(real, place)
        around.put_back(self.top, self._entries_around())
        for clone in self._clones:
            clone.undo(quickly=True)
        for path in self._hidden:
            self._hide(path)

    @cached_property
    def _mirrored(self) -> list[Path]:
        """The folders whose entries the hooks may name."""
        return [Path.home().resolve()]

    @cached_property
    def _around(self) -> Snapshot:
        return Snapshot(Path("/"), {}, self._entries_around())

    def _entries_around(self) -> Entries:
        cloned = {str(each.real)[1:] for each in self._clones}
        return entries_in(self.top, os.listdir(self.top), without=cloned)

    def _prepare(self) -> None:
        if self.prefix:
            self._mirror.link_entries(Path("/"))
        for folder in self._mirrored:
            self._mirror.open(folder)
            self._mirror.link_entries(folder)
        self.home = self.inside(Path.home().resolve())
        self.hooks_env |= {"HOME": str(self.home), "TMPDIR": str(self.box.tmp)}
        self.hooks_env["UV_LINK_MODE"] = "symlink"  # it cannot make hard links to its real cache
        for name, value in os.environ.items():
            if name.startswith("XDG_") and name.endswith("_HOME") and os.path.isabs(value):
                self.hooks_env[name] = str(self.in_home(Path(value)))

    def _aim(self, real: Path) -> Path:
        """Where the link that stands for a real file leads. A real link leads to the copies."""
        if real.is_symlink():
            return self.inside(Path(os.path.realpath(real)))
        return self._read_only(real)

    def _cleared(self, path: Path) -> Path:
        if (place := self.stored(path)).is_relative_to(self.top):
            self._mirror.open(Path("/", place.parent.relative_to(self.top)))
        place.parent.mkdir(parents=True, exist_ok=True)
        remove(place)
        return place
