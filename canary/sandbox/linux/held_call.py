"""One system call that waits for canary's answer."""

import fcntl
import os
import struct
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import psutil

from canary.sandbox.attempts import HOOK_VARIABLE, Attempt
from canary.sandbox.linux.syscalls import NAMES

# What the call returns, with an error as its negative number. None lets the kernel carry it out.
CallResult = int | None
_RECEIVE, _SEND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_GO_ON = _AT_THIS_NUMBER = 1
_PAGE = 4096


@dataclass(frozen=True)
class HeldCall:
    listener: int
    launch: int  # the process that canary started, from which every caller descends
    id: int
    pid: int
    name: str
    arguments: tuple[int, ...]

    @classmethod
    def receive(cls, listener: int, launch: int) -> "HeldCall":
        fcntl.ioctl(listener, _RECEIVE, record := bytearray(80))
        identity, pid, _, number, _, _, *arguments = struct.unpack("QIIiIQ6Q", record)
        return cls(listener, launch, identity, pid, NAMES[number], tuple(arguments))

    def answer(self, result: CallResult) -> None:
        value, flags = (0, _GO_ON) if result is None else (result, 0)
        fcntl.ioctl(
            self.listener, _SEND, struct.pack("QqiI", self.id, max(value, 0), min(value, 0), flags)
        )

    def number(self, position: int) -> int:
        """An argument that C declares as an int."""
        return int(struct.unpack_from("i", struct.pack("Q", self.arguments[position]))[0])

    def read(self, address: int, size: int) -> bytes:
        """It ends early where the caller's memory does."""
        with open(f"/proc/{self.pid}/mem", "rb", buffering=0) as memory:
            return os.pread(memory.fileno(), size, address) if size else b""

    def text(self, position: int) -> bytes:
        address = self.arguments[position]
        return self.read(address, _PAGE).partition(b"\0")[0] if address else b""

    def give(self, descriptor: int, flags: int, at: int | None = None) -> int:
        """Gives the caller an open file of canary's, and tells its number there."""
        how = 0 if at is None else _AT_THIS_NUMBER
        order = struct.pack("QIIII", self.id, how, descriptor, at or 0, flags & os.O_CLOEXEC)
        return int(fcntl.ioctl(self.listener, _ADD_DESCRIPTOR, bytearray(order)))

    def lineage(self) -> Iterator[psutil.Process]:
        """The caller and its parents, as far as they belong to the launch."""
        with suppress(psutil.Error):
            process = psutil.Process(self.pid)
            while process.pid != self.launch:
                yield process
                process = psutil.Process(process.ppid())

    def family(self) -> list[psutil.Process]:
        return psutil.Process(self.launch).children(recursive=True)

    def attempt(self, kind: Literal["contact", "write"], target: str, *, refused: bool) -> Attempt:
        for process in self.lineage():
            with suppress(psutil.Error, OSError):
                if hook := process.environ().get(HOOK_VARIABLE):
                    return Attempt(time.time(), hook, kind, target, refused)
        return Attempt(time.time(), "", kind, target, refused)
