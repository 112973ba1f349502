"""The person's folders at their real paths, under overlays that take every write."""

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from canary.sandbox.bubblewrap import BubblewrapView
from canary.sandbox.scratch import Scratch, temporary_folders

_OPAQUE = "user.overlay.opaque"


@dataclass(frozen=True)
class Layer:
    real: Path
    upper: Path


class OverlayView(BubblewrapView):
    def __init__(self, box: Scratch, folders: Iterable[Path], *, offline: bool) -> None:
        super().__init__(box)
        self.home, self.offline = Path.home(), offline
        self._layers: dict[Path, Layer] = {}  # by where each is mounted
        self._lasting = [box.root]
        self._borrowed: Layer | None = None
        # Hiding a folder needs this, so a file system without it must fail now.
        os.setxattr(box.tmp, "user.canary", b"")
        roots = {each.resolve() for each in (*folders, self.home, *temporary_folders())}
        # An overlay does not show what is mounted below it.
        mounted = (Path(each.mountpoint) for each in psutil.disk_partitions(all=True))
        below = {m for m in mounted if any(map(m.is_relative_to, roots)) and os.path.isdir(m)}
        for folder in (roots | below) - {Path("/")}:
            if folder.is_dir():
                self._add(folder, folder)

    def stored(self, path: Path) -> Path:
        if path.is_relative_to(self.box.root):
            return path
        path = path if path in self._layers else path.parent.resolve() / path.name
        if (at := self._mount_over(path)) is None:  # a link leads out of every layer
            at = next(each for each in path.parents if each.is_dir())
            self._add(at, at)
        return self._layers[at].upper / path.relative_to(at)

    def read(self, path: Path) -> bytes:
        unchanged = not os.path.lexists(self.stored(path)) and path.is_file()
        return path.read_bytes() if unchanged else super().read(path)

    def show(self, real: Path, at: Path) -> None:
        shown = self._add(real, at.parent.resolve() / at.name)
        if (changed := self.stored(real)).is_dir():
            shutil.copytree(changed, shown.upper, dirs_exist_ok=True, copy_function=os.link)

    def let_write(self, real: Path) -> None:
        self._lasting.append(real.resolve())

    def borrow(self, real: Path) -> Path:
        if not real.is_dir():
            return self.box.tmp
        self._borrowed = self._add(real.resolve(), real.resolve())
        return real

    def watched(self) -> dict[str, str]:
        own = (layer for layer in self._layers.values() if layer is not self._borrowed)
        return {str(layer.upper): str(layer.real) for layer in own}

    @contextmanager
    def for_a_while(self) -> Iterator[None]:
        """Afterwards every layer is empty, but for what is hidden."""
        yield
        for layer in (each for each in self._layers.values() if any(each.upper.iterdir())):
            # What cannot be removed now goes with the scratch folder.
            old = layer.upper.rename(layer.upper.with_name(os.urandom(4).hex()))
            shutil.rmtree(old, ignore_errors=True)
            layer.upper.mkdir()
        for path in self._hidden:
            self._hide(path)

    def mounts(self) -> list[str]:
        words = []
        for at in sorted({*self._layers, *self._lasting}):
            if at in self._lasting:
                words += ["--bind", at, at]
            else:
                layer = self._layers[at]
                work = layer.upper.with_name("work")
                words += ["--overlay-src", layer.real, "--overlay", layer.upper, work, at]
        return list(map(str, words))

    def sockets_need_a_mount(self, path: Path) -> bool:
        """Through an overlay, a socket answers nobody."""
        return self._mount_over(path) is not None

    def _hide(self, path: Path) -> None:
        place = self._cleared(path)
        if path.is_dir() and not path.is_symlink():
            place.mkdir()
            os.setxattr(place, _OPAQUE, b"y")
        else:
            os.mknod(place, stat.S_IFCHR, 0)  # to an overlay, a file that was removed

    def _mount_over(self, path: Path) -> Path | None:
        return next((each for each in (path, *path.parents) if each in self._layers), None)

    def _add(self, real: Path, at: Path) -> Layer:
        layer = Layer(real, self.box.root / "layers" / str(len(self._layers)) / "upper")
        layer.upper.with_name("work").mkdir(parents=True)
        layer.upper.mkdir()
        self._layers[at] = layer
        return layer
