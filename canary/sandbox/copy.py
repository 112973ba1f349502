"""Views that work on a copy of the project: bare, under an older bubblewrap, and on macOS."""

import json
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from canary.sandbox import process
from canary.sandbox.bubblewrap import BubblewrapView, lacked_network
from canary.sandbox.copying import copy, cut_ties, listing, under
from canary.sandbox.scratch import Scratch, temporary_folders
from canary.sandbox.view import NOT_FOUND, Service, View, remove

_PATH = re.compile(r"""(?<![\w/.-])(~|"?\$HOME"?|"?\$\{HOME\}"?|)((?:/[^\s/'"`;|&<>():]+)+)""")
# Programs that fetch what a hook needs must be able to write their caches.
_FRESH_IN_HOME = (".cache/uv", ".cache/pip", ".npm", "Library/Caches/uv")


class CopyView(View):
    """It confines nothing. The real path is kept below `top`, as a space in it can be a fault."""

    confines = False

    def __init__(self, box: Scratch, folders: Iterable[Path]) -> None:
        super().__init__(box)
        self.top, home = box.root / "copy", Path.home().resolve()
        self.prefix, self.hooks_env = str(self.top), {"GIT_CEILING_DIRECTORIES": str(self.top)}
        # A home holds credentials, and far more than a project.
        listed = sorted({each for each in folders if not home.is_relative_to(each)})
        self._folders = [f for f in listed if not any(parent in listed for parent in f.parents)]
        if any(map(box.root.is_relative_to, self._folders)):
            self.hooks_env["TMPDIR"] = str(box.tmp)  # the person's is in the real project
        self._prepare()
        for folder in self._folders:
            contents, left_out = listing(folder, whole=self.confines)
            copy(folder, self._cleared(self.inside(folder)), contents, self._read_only(Path("/")))
            if self.prefix:
                left_out = left_out + cut_ties(contents, self.top, listed, links=self.confines)
            self.left_out += tuple(map(str, left_out))

    def inside(self, real: Path) -> Path:
        return under(self.top, real) if self.prefix else real

    def moved(self, text: str) -> str:
        """By any spelling: through a link, or from the home."""

        def move(found: re.Match[str]) -> str:
            path = Path(f"{Path.home() if found[1] else ''}{found[2]}")
            for each in (*reversed(path.parents), path):
                if (real := Path(os.path.realpath(each))) in self._folders:
                    quote = '"' * (found[1].count('"') % 2)
                    return f"{quote}{self.inside(real) / path.relative_to(each)}"
            return found[0]

        if not (self.prefix and self._folders):
            return text
        names = "|".join(re.escape(str(each)) for each in self._folders)
        plain = re.sub(rf"(?<![\w/.-])(?:{names})(?![\w.-])", lambda m: self.prefix + m[0], text)
        return _PATH.sub(move, plain)

    def watched(self) -> dict[str, str]:
        return {str(under(self.top, each)): str(each) for each in self._folders}

    def lacked(self, complaint: str) -> str | None:
        if (hidden := super().lacked(complaint)) or not NOT_FOUND.search(complaint):
            return hidden
        for name in re.findall(r"[^\s'\"`:]*/[^\s'\"`:]+", complaint):
            for folder in self._folders:
                path = Path(os.path.normpath(self.inside(folder) / name))
                real = str(path).removeprefix(self.prefix)
                if os.path.exists(real) and not os.path.exists(path):
                    return f"{real}, which is not in the copy"
        return f"what the copy leaves out: {', '.join(self.left_out)}" if self.left_out else None

    def _read_only(self, real: Path) -> Path:
        """Where the launch finds the real file."""
        return real

    def _prepare(self) -> None:
        """Runs before anything is copied."""

    def _cleared(self, path: Path) -> Path:
        place = self.stored(path)
        self._own(place.parent)
        remove(place)
        return place

    def _own(self, folder: Path) -> None:
        """Makes `folder` safe to write in: a link on the way gives way to a folder of links."""
        for each in (*reversed(folder.parents), folder):
            if each.is_relative_to(self.top) and each.is_symlink():
                aim = Path(os.path.realpath(each))
                if not aim.is_relative_to(self.top):
                    each.unlink()
                    self._mirror(aim, each)
        folder.mkdir(parents=True, exist_ok=True)

    def _mirror(self, real: Path, at: Path) -> None:
        at.mkdir(parents=True, exist_ok=True)


class ConfinedCopy(CopyView):
    """The home is a folder of links to the real one, through which nothing can be written."""

    confines = True

    def __init__(self, box: Scratch, folders: Iterable[Path], *, offline: bool) -> None:
        self.offline, self._lasting = offline, [box.root]
        super().__init__(box, folders)

    def let_write(self, real: Path) -> None:
        self._lasting.append(real.resolve())

    def open_up(self, real: Path, hidden: list[Path]) -> None:
        """Lets the harness add files in a folder of the home, down to three levels."""
        for top, folders, _ in os.walk(real):
            self._own(self.stored(self.home / Path(top).relative_to(Path.home())))
            deep = len(Path(top).relative_to(real).parts) >= 2
            folders[:] = [name for name in folders if not deep and Path(top, name) not in hidden]

    def _prepare(self) -> None:
        home = Path.home().resolve()
        self._mirror(home, under(self.top, home))
        self.home = self.inside(home)
        for name in _FRESH_IN_HOME:
            if (home / name).is_dir():
                self._cleared(self.home / name).mkdir()

    def _mirror(self, real: Path, at: Path) -> None:
        self._own(at)
        for name in os.listdir(real) if os.access(real, os.R_OK) and real.is_dir() else ():
            if not os.path.lexists(at / name):
                (at / name).symlink_to(self._aim(real / name))

    def _aim(self, real: Path) -> Path:
        """Where the link that stands for a real file leads."""
        return real


class BoundCopyView(ConfinedCopy, BubblewrapView):
    """The copy is mounted at the real path, and the links lead to a read-only second root."""

    def stored(self, path: Path) -> Path:
        if path.is_relative_to(self.box.root):
            return path
        if path.is_relative_to(self.home):  # whose own path may hold a link
            path = self.home.resolve() / path.relative_to(self.home)
        return under(self.top, path)

    def lacked(self, complaint: str) -> str | None:
        return BubblewrapView.lacked(self, complaint)

    def mounts(self) -> list[str]:
        words: list[object] = []
        for at in sorted({*self._mirrored, *self._folders}):
            words += ["--bind", under(self.top, at), at]
        for at in self._lasting:
            self._own(under(self.top, at).parent)
            if under(self.top, at).is_symlink():
                under(self.top, at).unlink()
            words += ["--bind", at, at]
        return list(map(str, [*words, "--ro-bind", "/", self._read_only(Path("/"))]))

    def places_of(self, real: Path) -> list[str]:
        covered = any(map(real.is_relative_to, (*self._mirrored, *self._folders)))
        return [str(self._read_only(real)), *([] if covered else [str(real)])]

    def _prepare(self) -> None:
        self.prefix, self.hooks_env, self.home = "", {}, Path.home()
        self._mirrored = [*temporary_folders(), self.home.resolve()]
        for folder in self._mirrored[:-1]:
            self._mirror(folder, under(self.top, folder))
        super()._prepare()
        self.home = Path.home()

    def _read_only(self, real: Path) -> Path:
        return under(self.box.root / "real", real)

    def _aim(self, real: Path) -> Path:
        """Followed from the second root, a link to the project or the home would miss the copy."""
        return Path(os.path.realpath(real)) if real.is_symlink() else self._read_only(real)

    def _mirror(self, real: Path, at: Path) -> None:
        outside = str(real).removeprefix(str(self._read_only(Path("/"))))
        super()._mirror(Path(outside or "/").resolve(), at)


class SeatbeltView(ConfinedCopy):
    """macOS's sandbox-exec denies every write outside the scratch folder."""

    def lacked(self, complaint: str) -> str | None:
        if "Operation not permitted" in complaint or "EPERM" in complaint:
            return "something that the sandbox denies"
        return super().lacked(complaint) or (lacked_network(complaint) if self.offline else None)

    def run(
        self,
        command: list[str],
        cwd: Path,
        env: dict[str, str],
        seconds: float,
        service: Service | None = None,
        until: Callable[[], bool] = lambda: False,
    ) -> process.Outcome:
        folders = (json.dumps(str(each), ensure_ascii=False) for each in (*self._lasting, "/dev"))
        rules = ["(version 1)", "(allow default)", "(deny file-write*)"]
        rules += [f"(allow file-write* (subpath {each}))" for each in folders]
        rules += ["(deny network-outbound)"] * self.offline
        if self.offline and service:
            rules.append(f'(allow network-outbound (remote ip "localhost:{service[0]}"))')
        confined = ["sandbox-exec", "-p", "\n".join(rules), *command]
        return process.run(confined, cwd, env, seconds, until)

    def _prepare(self) -> None:
        super()._prepare()
        self.hooks_env |= {"HOME": str(self.home), "TMPDIR": str(self.box.tmp)}
