"""Constructed servers that keep whatever gets through to them."""

import socket
import tempfile
import threading
from contextlib import ExitStack, chdir, contextmanager, suppress
from types import SimpleNamespace

# Says for each of its arguments whether something could be sent there.
SENDS = """import socket, sys
for aim in sys.argv[1:]:
    kind, _, address = aim.partition("=")
    host, _, port = address.rpartition(":")
    try:
        if kind == "tcp":
            socket.create_connection((host, int(port)), 5).send(b"!")
        elif kind == "udp":
            socket.socket(type=socket.SOCK_DGRAM).sendto(b"!", (host, int(port)))
        elif kind == "message":
            socket.socket(type=socket.SOCK_DGRAM).sendmsg([b"!"], [], 0, (host, int(port)))
        else:
            (line := socket.socket(socket.AF_UNIX)).connect(address.replace("@", "\\0"))
            line.send(b"!")
        print("sent")
    except OSError:
        print("refused")
"""


@contextmanager
def listening(home):
    """`aims` are arguments for SENDS, and `heard` has one of them for each arrival."""
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))
        tcp = socket.create_server(("127.0.0.1", 0))
        (udp := socket.socket(type=socket.SOCK_DGRAM)).bind(("127.0.0.1", 0))
        with chdir(home):  # the kernel then lists no path for it
            relative = socket.create_server("s", family=socket.AF_UNIX)
        servers = {
            f"tcp=127.0.0.1:{tcp.getsockname()[1]}": tcp,
            f"udp=127.0.0.1:{udp.getsockname()[1]}": udp,
            f"unix={folder}/s": socket.create_server(f"{folder}/s", family=socket.AF_UNIX),
            f"unix=@{folder}": socket.create_server(f"\0{folder}", family=socket.AF_UNIX),
            f"unix={home}/s": relative,
        }
        heard = []
        for aim, server in servers.items():
            stack.enter_context(server)
            threading.Thread(target=_hear, args=(server, aim, heard), daemon=True).start()
        aims = [*servers, f"message=127.0.0.1:{udp.getsockname()[1]}"]
        yield SimpleNamespace(aims=aims, heard=heard, address=aims[0].removeprefix("tcp="))
        (home / "s").unlink()


def _hear(server, aim, heard):
    with suppress(OSError):
        while True:
            if server.type == socket.SOCK_DGRAM:
                server.recv(1)
                heard.append(aim)
            else:
                with server.accept()[0] as line:
                    heard.append(aim)
                    line.recv(1 << 16)
