"""A proxy that passes nothing on, and notes where each request was meant to go."""

import socketserver
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from canary.sandbox.attempts import Attempt
from canary.sandbox.view import View


@contextmanager
def noting_proxy(view: View) -> Iterator[str]:
    """Gives its address. It hangs up, since a program would take any answer for the server's."""

    class Noting(socketserver.StreamRequestHandler):
        timeout = 5

        def handle(self) -> None:
            with suppress(OSError, ValueError):
                _, target, _ = self.rfile.readline(8192).decode().split()
                url = urlsplit(target if "://" in target else f"//{target}")
                address = f"{url.hostname}:{url.port or (443 if url.scheme == 'https' else 80)}"
                view.attempts.append(Attempt(time.time(), None, "contact", address))

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Noting) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        view.services[server.server_address[1]] = server.process_request
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()
