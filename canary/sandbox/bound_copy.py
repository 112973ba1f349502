"""A copy of the project, which an older bubblewrap mounts at the real path."""

from functools import cached_property, partial
from pathlib import Path

from canary.sandbox.bubblewrap import BubblewrapView
from canary.sandbox.copy import ConfinedCopy
from canary.sandbox.copying import under
from canary.sandbox.linux.file_calls import CHANGES, copy_first, resolved
from canary.sandbox.linux.supervisor import Rules
from canary.sandbox.scratch import temporary_folders


class BoundCopyView(ConfinedCopy, BubblewrapView):
    """The home and the temporary folders are mirrors, whose links lead to a second root."""

    def stored(self, path: Path) -> Path:
        if path.is_relative_to(self.box.root):
            return path
        if path.is_relative_to(self.home):  # whose own path may hold a link
            path = self.home.resolve() / path.relative_to(self.home)
        return under(self.top, path)

    def mounts(self) -> list[str]:
        words: list[object] = []
        for at in sorted({*self._mirrored, *self._folders}):
            words += ["--bind", under(self.top, at), at]
        for at in self._lasting:
            self._mirror.open(at.parent)
            if under(self.top, at).is_symlink():
                under(self.top, at).unlink()
            words += ["--bind", at, at]
        return list(map(str, [*words, "--ro-bind", "/", self._read_only(Path("/"))]))

    def rules(self) -> Rules:
        return dict.fromkeys(CHANGES, partial(copy_first, make_writable=self.make_writable))

    def make_writable(self, path: Path, itself: bool) -> None:
        if resolved(place := f"{self.top}{path}") != place:
            super().make_writable(path, itself)

    @cached_property
    def _mirrored(self) -> list[Path]:
        return list(dict.fromkeys([*temporary_folders(), Path.home().resolve()]))

    def _prepare(self) -> None:
        self.prefix, self.home = "", Path.home()
        super()._prepare()
        self.hooks_env, self.home = {}, Path.home()

    def _read_only(self, real: Path) -> Path:
        return under(self.box.root / "real", real)
