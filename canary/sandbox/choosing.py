"""Chooses the best sandbox that this machine has, and proves it before any hook runs."""

import os
import shutil
import socket
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from canary.base.errors import Unavailable
from canary.sandbox import process
from canary.sandbox.copy import BoundCopyView, CopyView, SeatbeltView
from canary.sandbox.overlay import OverlayView
from canary.sandbox.scratch import Scratch, scratch
from canary.sandbox.view import View

SandboxKind = Literal["overlay", "bound-copy", "seatbelt", "none"]
_INSTALL = (
    "Install bubblewrap, as with: sudo apt install bubblewrap. On Ubuntu 24.04 it also needs leave "
    "to make a user namespace, which docs/sandbox.md explains."
)
_WRITES = 'for file; do echo proof 2>/dev/null > "$file"; done; echo tried'
_CONNECTS = """import socket, sys
port, path = int(sys.argv[1]), sys.argv[2]
for family, address in (socket.AF_INET, ("127.0.0.1", port)), (socket.AF_UNIX, path):
    print("refused" if socket.socket(family).connect_ex(address) else "connected")
"""


@dataclass(frozen=True)
class Sandbox:
    kind: SandboxKind
    offline: bool = False
    why_none: str = ""  # with what to install

    @property
    def mounts(self) -> bool:
        return self.kind in ("overlay", "bound-copy")

    def view(self, box: Scratch, folders: Sequence[Path]) -> View:
        """`folders` are those of the person's in which a hook may expect to write."""
        if self.kind == "none":
            return CopyView(box, folders)
        if self.kind == "overlay":
            return OverlayView(box, folders, offline=self.offline)
        confined = SeatbeltView if self.kind == "seatbelt" else BoundCopyView
        return confined(box, folders, offline=self.offline)


def choose_sandbox(folders: Sequence[Path], *, offline: bool) -> Sandbox:
    kinds: list[SandboxKind] = []
    why = f"bubblewrap is not on PATH. {_INSTALL}"
    if sys.platform == "darwin":
        kinds = ["seatbelt"]
    elif sys.platform != "linux":
        why = "canary has one for Linux and macOS only."
    elif shutil.which("bwrap"):
        kinds = ["overlay", "bound-copy"]
    for kind in kinds:
        try:
            failure = _failed_proof(Sandbox(kind, offline), folders)
        except (OSError, Unavailable) as error:
            failure = f"The sandbox could not be set up: {error}"
        if failure is None:
            return Sandbox(kind, offline)
        why = f"{failure}\n{_INSTALL}" if kind != "seatbelt" else failure
    return Sandbox("none", why_none=why)


def cut_off(sandbox: Sandbox) -> Sandbox:
    """The same kind with no network, if that too passes its proof."""
    if sandbox.offline or sandbox.kind == "none":
        return sandbox
    offline = Sandbox(sandbox.kind, offline=True)
    failure = _failed_offline(offline)
    return Sandbox("none", why_none=failure) if failure else offline


def _failed_proof(sandbox: Sandbox, folders: Sequence[Path]) -> str | None:
    with scratch() as box, tempfile.TemporaryDirectory(prefix="canary-") as elsewhere:
        # A copy takes time, and without it the writes aim at the real folders themselves.
        view = sandbox.view(box, folders if sandbox.kind == "overlay" else [])
        name = f".canary-proof-{os.urandom(4).hex()}"
        files = [folder / name for folder in (*folders, Path.home(), Path(elsewhere))]
        command = ["/bin/sh", "-c", _WRITES, "sh", *map(str, files)]
        outcome = view.run(command, box.tmp, box.env, process.deadline())
        landed = [file for file in dict.fromkeys(files) if file.exists()]
        for file in landed:
            file.unlink()
        if landed:
            return f"The sandbox failed its proof: a write landed in {landed[0].parent}."
        if outcome.stdout != "tried\n":
            return f"The sandbox does not start here. It {outcome.account}"
        return _failed_offline(sandbox) if sandbox.offline else None


def _failed_offline(sandbox: Sandbox) -> str | None:
    with ExitStack() as stack:
        # A socket's path must be short.
        path = f"{stack.enter_context(tempfile.TemporaryDirectory(dir='/tmp'))}/socket"
        stack.enter_context(socket.create_server(path, family=socket.AF_UNIX))
        port = stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        box = stack.enter_context(scratch())
        command = [sys.executable, "-I", "-S", "-c", _CONNECTS, str(port), path]
        outcome = sandbox.view(box, []).run(command, box.tmp, box.env, process.deadline())
    if outcome.stdout.split() == ["refused", "refused"]:
        return None
    return f"The sandbox failed its proof that the network is off. The test {outcome.account}"
