"""Chooses the best sandbox that this machine has, and proves it before any hook runs."""

import os
import shutil
import socket
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from canary.base.errors import Unavailable
from canary.core.reasons import Reason
from canary.sandbox import process
from canary.sandbox.clone import Clones
from canary.sandbox.copy import CopyView
from canary.sandbox.mirror import Needs
from canary.sandbox.scratch import Scratch, scratch
from canary.sandbox.seatbelt import SeatbeltView
from canary.sandbox.view import View

SandboxKind = Literal["overlay", "bound-copy", "landlock", "seatbelt", "none"]
_ON_LINUX = (
    "Install bubblewrap, as with: sudo apt install bubblewrap. Or use Linux 5.13 or later with "
    "Landlock turned on. docs/sandbox.md has the steps.\n"
)
_UNCONFINED = (
    "On a machine that is thrown away afterwards, --no-sandbox runs the hooks unconfined, and with "
    "the network."
)
_PROOF = """import _socket as s, sys
port, path, *files = sys.argv[1:]
for file in files:
    try: open(file, "w").close()
    except OSError: pass
for family, address in (s.AF_INET, ("127.0.0.1", int(port))), (s.AF_UNIX, path):
    try: s.socket(family).connect(address); print("connected")
    except OSError: print("refused")
"""


@dataclass(frozen=True)
class Sandbox:
    kind: SandboxKind
    offline: bool = False
    clones: Clones = field(default_factory=Clones, compare=False)

    @property
    def mounts(self) -> bool:
        return self.kind in ("overlay", "bound-copy")

    @property
    def ends_strays(self) -> bool:
        return self.kind not in ("seatbelt", "none")

    def cut_off(self) -> "Sandbox":
        """The same with no network, which is how it was proved."""
        assert self.kind != "none"
        return replace(self, offline=True)

    def view(self, box: Scratch, folders: Sequence[Path], needs: Needs) -> View:
        """`folders` are those of the person's in which a hook may expect to write."""
        if self.kind == "none":
            return CopyView(box, folders, self.clones)
        if self.kind == "seatbelt":
            # No write can be held there, so the caches that a hook may write in are cloned whole.
            return SeatbeltView(
                box, [*folders, *needs.caches], self.clones, needs, offline=self.offline
            )
        # Only Linux can load these.
        from canary.sandbox.bound_copy import BoundCopyView
        from canary.sandbox.landlock import LandlockView
        from canary.sandbox.overlay import OverlayView

        if self.kind == "overlay":
            return OverlayView(box, folders, offline=self.offline)
        copying = LandlockView if self.kind == "landlock" else BoundCopyView
        return copying(box, folders, self.clones, needs, offline=self.offline)


def proved_kind(folders: Sequence[Path]) -> SandboxKind:
    kinds, failures = _candidates()
    for kind in kinds:
        try:
            failure = _failed_proof(Sandbox(kind, offline=True), folders)
        except OSError as error:
            failure = f"It could not be set up: {error}"
        except Unavailable as error:
            if error.reason == Reason.NO_ROOM:
                raise
            failure = str(error)
        if failure is None:
            return kind
        failures["bubblewrap" if Sandbox(kind).mounts else kind.title()] = failure
    causes = "".join(f"\n{name}: {failure}" for name, failure in failures.items())
    detail = f"No hook was run, since this machine has no sandbox that works.{causes}"
    raise Unavailable(
        Reason.NO_SANDBOX, detail, (_ON_LINUX if sys.platform == "linux" else "") + _UNCONFINED
    )


def _candidates() -> tuple[list[SandboxKind], dict[str, str]]:
    """The best first, and why others are not among them."""
    if sys.platform == "darwin":
        return ["seatbelt"], {}
    if sys.platform != "linux":
        return [], {sys.platform: "canary has sandboxes for Linux and macOS only."}
    from canary.sandbox.linux import launcher, syscalls

    if not syscalls.KNOWS_THIS_PROCESSOR:
        return [], {os.uname().machine: "canary has sandboxes for x86-64 and arm64 only."}
    kinds: list[SandboxKind] = []
    missing = {}
    if shutil.which("bwrap"):
        kinds += ["overlay", "bound-copy"]
    else:
        missing["bubblewrap"] = "It is not on PATH."
    if launcher.landlock_version():
        kinds.append("landlock")
    else:
        missing["Landlock"] = "The kernel does not offer it."
    return kinds, missing


def _failed_proof(sandbox: Sandbox, folders: Sequence[Path]) -> str | None:
    with ExitStack() as stack:
        # A socket's path must be short.
        elsewhere = stack.enter_context(tempfile.TemporaryDirectory(prefix="canary-", dir="/tmp"))
        stack.enter_context(socket.create_server(f"{elsewhere}/socket", family=socket.AF_UNIX))
        port = stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        box, name = stack.enter_context(scratch()), f".canary-proof-{os.urandom(4).hex()}"
        files = [folder / name for folder in (*folders, Path.home(), Path(elsewhere))]
        # A copy takes time, and without it the writes aim at the real folders themselves.
        view = sandbox.view(box, folders if sandbox.kind == "overlay" else [], Needs())
        command = [sys.executable, "-I", "-S", "-c", _PROOF, str(port), f"{elsewhere}/socket"]
        outcome = view.run([*command, *map(str, files)], box.tmp, box.env, process.deadline())
        landed = [file for file in dict.fromkeys(files) if file.exists()]
        for file in landed:
            file.unlink()
    if landed:
        return f"It failed its proof: a write landed in {landed[0].parent}."
    if "connected" in outcome.stdout:
        return "It failed its proof: a connection got through."
    return None if outcome.stdout == "refused\nrefused\n" else f"It {outcome.account}"
