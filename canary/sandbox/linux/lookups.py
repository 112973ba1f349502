"""Learns which hosts a program means, from the names that it looks up."""

import ipaddress
import socket
import struct
from contextlib import suppress
from functools import cache

_MADE_UP = ipaddress.ip_network("198.18.0.0/15")  # reserved for tests, and routed nowhere
_HEADER, _ASKS_FOR_IPV4 = 12, b"\0\1\0\1"
_ANSWERED, _NO_SUCH_NAME = 0x8180, 0x8183


def host_in(query: bytes) -> str | None:
    """The host that a DNS query is about. A program that asks for its own name contacts nobody."""
    if len(query) <= _HEADER or query[2] & 0xF8 or query[4:10] != b"\0\1\0\0\0\0":
        return None
    labels, rest = [], query[_HEADER:].partition(b"\0")[0]
    while rest:
        labels.append(rest[1 : 1 + rest[0]].decode(errors="replace").lower())
        rest = rest[1 + rest[0] :]
    own = socket.gethostname().lower().split(".")
    is_own = labels[: len(own)] == own or labels[-1:] == ["arpa"]
    return None if is_own else ".".join(labels) or None


@cache
def addresses_of(host: str) -> set[str]:
    """For a host that the program itself has just looked up."""
    with suppress(OSError, ValueError):
        return {str(found[4][0]) for found in socket.getaddrinfo(host, None)}
    return set()


class NameServer(socket.socket):
    """Gives each host a made-up address, so that the program goes on and shows the port too."""

    def __init__(self) -> None:
        super().__init__(type=socket.SOCK_DGRAM)
        self.bind(("127.0.0.1", 0))
        self.hosts: dict[str, str] = {}  # by address

    def client(self) -> socket.socket:
        client = socket.socket(type=socket.SOCK_DGRAM)
        client.connect(self.getsockname())
        client.setblocking(False)
        return client

    def answer_one(self) -> None:
        query, sender = self.recvfrom(512)
        question = query[_HEADER : query.find(b"\0", _HEADER) + 5]
        record = b""
        if (host := host_in(query)) and question.endswith(_ASKS_FOR_IPV4):
            address = _MADE_UP[len(self.hosts) % _MADE_UP.num_addresses]
            self.hosts[str(address)] = host
            record = struct.pack(">HHHIH", 0xC000 | _HEADER, 1, 1, 0, 4) + address.packed
        counts = struct.pack(">5H", _ANSWERED if host else _NO_SUCH_NAME, 1, bool(record), 0, 0)
        self.sendto(query[:2] + counts + question + record, sender)
