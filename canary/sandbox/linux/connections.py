"""Notes whom a launch tries to reach. Offline, it reaches only canary's servers and its own."""

import errno
import ipaddress
import os
import socket
import struct
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field

import psutil

from canary.sandbox.attempts import Attempt
from canary.sandbox.linux.held_call import CallResult, HeldCall
from canary.sandbox.linux.lookups import NameServer, addresses_of, host_in
from canary.sandbox.linux.supervisor import Rules

_DNS = 53
_MESSAGE, _LISTED_MESSAGE = struct.Struct("QIQQ"), 64  # msghdr's start, and mmsghdr's size
# The C library asks these who a user is.
_USER_DATABASES = ("/run/systemd/userdb/", "/var/lib/sss/pipes/nss", "/run/nslcd/")
# These would look a host up on the network. Without them, the C library asks a name server.
_RESOLVERS = ("/run/nscd/", "/run/systemd/resolve/", "/run/avahi-daemon/")


@dataclass
class Connections:
    attempts: list[Attempt]
    ports: Collection[int]  # canary's own, on loopback
    offline: bool
    names: NameServer
    _looked_up: dict[int, list[str]] = field(default_factory=dict)  # by process group

    @property
    def rules(self) -> Rules:
        sending = {"sendto": self._send_to, "sendmsg": self._send, "sendmmsg": self._send}
        return {"connect": self._connect, **sending}

    def _connect(self, call: HeldCall) -> CallResult:
        return self._decide(call, _address(call, call.arguments[1], call.number(2)), b"")

    def _send_to(self, call: HeldCall) -> CallResult:
        start = call.read(call.arguments[1], min(call.arguments[2], 512))
        return self._decide(call, _address(call, call.arguments[4], call.number(5)), start)

    def _send(self, call: HeldCall) -> CallResult:
        for number in range(min(call.number(2), 1024) if call.name == "sendmmsg" else 1):
            header = call.read(call.arguments[1] + number * _LISTED_MESSAGE, _MESSAGE.size)
            name, size, pieces, count = _MESSAGE.unpack(header.ljust(_MESSAGE.size, b"\0"))
            place, length = struct.unpack("QQ", call.read(pieces, 16)) if count else (0, 0)
            start = call.read(place, min(length, 512))
            if refusal := self._decide(call, _address(call, name, size), start):
                return refusal
        return None

    def _decide(self, call: HeldCall, address: bytes, sent: bytes) -> CallResult:
        if not self.offline and (host := host_in(sent)):
            self._looked_up.setdefault(os.getpgid(call.pid), []).append(host)
        family = int.from_bytes(address[:2], "little")
        if family in (socket.AF_UNSPEC, socket.AF_NETLINK):
            return None
        if family == socket.AF_UNIX:
            return self._to_socket(call, address[2:])
        if family in (socket.AF_INET, socket.AF_INET6):
            packed = address[4:8] if family == socket.AF_INET else address[8:24]
            ip = ipaddress.ip_address(packed.ljust(4 if family == socket.AF_INET else 16, b"\0"))
            ip = getattr(ip, "ipv4_mapped", None) or ip
            return self._to_port(call, ip, int.from_bytes(address[2:4]), sent)
        return -errno.ENETUNREACH if self.offline else None

    def _to_socket(self, call: HeldCall, name: bytes) -> CallResult:
        if name.startswith(b"\0"):
            path = os.fsdecode(name.replace(b"\0", b"@"))
        else:
            path = _absolute(call.pid, os.fsdecode(name.partition(b"\0")[0]))
        if path.startswith(_USER_DATABASES):
            return None
        if path.removeprefix("/var").startswith(_RESOLVERS):
            return -errno.ENOENT  # online too, so that the name shows in a query
        if path in _served_by_the_launch(call, "unix"):
            return None
        return self._contact(call, path, errno.ECONNREFUSED)

    def _to_port(
        self,
        call: HeldCall,
        ip: ipaddress.IPv4Address | ipaddress.IPv6Address,
        port: int,
        sent: bytes,
    ) -> CallResult:
        is_local = ip.is_loopback or ip.is_unspecified
        if str(ip) == "127.0.0.1" and port in self.ports:
            return None
        protocol = os.getxattr(f"/proc/{call.pid}/fd/{call.number(0)}", "system.sockprotoname")
        # Connecting such a socket sends nothing. It is how a program finds a route.
        only_asks = protocol.startswith(b"UDP") and call.name == "connect"
        if port == _DNS and protocol.startswith(b"UDP"):
            return self._look_up(call, sent) if self.offline else None
        if only_asks and not self.offline:
            return None
        if only_asks and (port in (0, 65535) or (is_local and ip.version == 6)):
            return -errno.ENETUNREACH
        if is_local and port in _served_by_the_launch(call, "inet"):
            return None
        host = self._host_at(call, str(ip)) or (f"[{ip}]" if ip.version == 6 else str(ip))
        error = errno.ECONNREFUSED if is_local else errno.ENETUNREACH
        return self._contact(call, f"{host}:{port}" if port else host, error)

    def _look_up(self, call: HeldCall, query: bytes) -> CallResult:
        if call.name == "connect":
            with self.names.client() as client:
                call.give(client.fileno(), os.O_CLOEXEC, at=call.number(0))
            return 0
        # A program that names the server with each query takes no answer from another.
        host = host_in(query)
        return self._contact(call, host, errno.ENETUNREACH) if host else -errno.ENETUNREACH

    def _host_at(self, call: HeldCall, ip: str) -> str | None:
        asked = reversed(self._looked_up.get(os.getpgid(call.pid), []))
        return self.names.hosts.get(ip) or next((h for h in asked if ip in addresses_of(h)), None)

    def _contact(self, call: HeldCall, target: str, error: int) -> CallResult:
        refused = self.offline or _pushes(call)
        self.attempts.append(call.attempt("contact", target, refused=refused))
        return -error if refused else None


def _address(call: HeldCall, place: int, size: int) -> bytes:
    return call.read(place, max(0, min(size, 128))) if place else b""


def _absolute(pid: int, name: str) -> str:
    return os.path.normpath(os.path.join(os.readlink(f"/proc/{pid}/cwd"), name))


def _served_by_the_launch(call: HeldCall, kind: str) -> set[str | int]:
    """The ports or the sockets on which its own processes listen."""
    found: set[str | int] = set()
    for member in call.family():
        with suppress(psutil.Error, OSError):
            found |= _sockets_of(member.pid, kind)
    return found


def _sockets_of(pid: int, kind: str) -> set[str | int]:
    """From the process's own tables, since it may have a network of its own."""
    held = set()
    for name in os.listdir(f"/proc/{pid}/fd"):
        with suppress(OSError):
            held.add(os.readlink(f"/proc/{pid}/fd/{name}"))
    found: set[str | int] = set()
    if not any(each.startswith("socket:") for each in held):
        return found
    for table in ("unix",) if kind == "unix" else ("tcp", "tcp6", "udp", "udp6"):
        with suppress(FileNotFoundError), open(f"/proc/{pid}/net/{table}", "rb") as lines:
            for row in (os.fsdecode(line).rstrip("\n").split(maxsplit=7) for line in lines):
                if table == "unix":
                    if len(row) == 8 and f"socket:[{row[6]}]" in held:
                        found.add(row[7] if row[7][0] == "@" else _absolute(pid, row[7]))
                elif row[2].endswith(":0000") and f"socket:[{row[7].split()[2]}]" in held:
                    found.add(int(row[1].partition(":")[2], 16))
    return found


def _pushes(call: HeldCall) -> bool:
    """Whether the caller works for `git push`, whatever address git's settings gave it."""
    for process in call.lineage():
        with suppress(psutil.Error):
            program, *words = process.cmdline() or [""]
            while words and words[0].startswith("-"):
                del words[: 2 if words[0] in ("-C", "-c", "--git-dir", "--work-tree") else 1]
            if os.path.basename(program) == "git" and words[:1] in (["push"], ["send-pack"]):
                return True
    return False
