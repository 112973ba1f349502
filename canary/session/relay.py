"""Stands between a harness and the server of an `http` hook, and records what passes."""

import http.client
import re
import socket
import threading
import time
from base64 import b64encode
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from canary.config.kinds import described
from canary.config.setup import ConfiguredHook
from canary.session.recorder import Record, Recorder
from canary.tap.pretend import defused, pretending, swap_for
from canary.tap.recording import MOST_OUTPUT
from canary.tap.witness import proposes_command, witnessed

_OF_ONE_CONNECTION = ("host", "content-length", "connection", "accept-encoding")
Answer = tuple[int, str, bytes]  # the status, the type of the content, and the content
_NOTHING: Answer = (200, "application/json", b"{}")


def is_listening(url: str) -> bool:
    try:
        _connected(url, 2).close()
    except OSError:
        return False
    return True


class Relay(Recorder):
    def __init__(self, marks: str) -> None:
        super().__init__()
        self._hooks: list[ConfiguredHook] = []
        self._marks = marks
        self._server: _RelayServer | None = None

    def address_for(self, hook: ConfiguredHook) -> str:
        if not self._server:
            self._server = _RelayServer(self)
            threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        if hook not in self._hooks:
            self._hooks.append(hook)
        # A harness may allow the name and not the number.
        host = "localhost" if urlsplit(hook.handler["url"]).hostname == "localhost" else "127.0.0.1"
        return f"http://{host}:{self._server.server_address[1]}/{self._hooks.index(hook)}"

    def close(self) -> None:
        if self._server:
            self._server.shutdown()
            self._server.server_close()

    def pass_on(self, number: int, headers: dict[str, str], payload: bytes) -> Answer:
        hook = self._hooks[number]
        record: Record = {"start": time.time(), "payload": payload, "ending": "muted"}
        if (order := self.orders.get(hook.id)) is None:
            self.kept[hook.id].append(record)
            return _NOTHING
        if len(self.kept[hook.id]) >= order["most_calls"]:
            return _NOTHING
        if swap := swap_for(payload, order["swaps"]):
            payload = pretending(payload, *swap)
        record |= {"payload": payload, "ending": "killed"}
        record["contacts"] = ("{}:{}".format(*_address(hook.handler["url"])),)
        self.kept[hook.id].append(record)
        status, kind, content = self._ask(hook, order, headers, record)
        record["seconds"] = time.time() - record["start"]
        if swap:
            content = defused(content, payload, *swap)
        if content.lstrip().startswith(b"{") and proposes_command(content, payload):
            record["witness"] = f"{self._marks}/rewritten-{time.time_ns()}"
            content = witnessed(content, record["witness"])
        return status, kind, content

    def _ask(
        self, hook: ConfiguredHook, order: dict[str, Any], headers: dict[str, str], record: Record
    ) -> Answer:
        headers = {n.lower(): v for n, v in headers.items() if n.lower() not in _OF_ONE_CONNECTION}
        headers |= _secret_headers(hook, order["env"])
        seconds = min(order["limit"], hook.timeout)
        try:
            status, kind, content = _post(hook.handler["url"], headers, record["payload"], seconds)
        except TimeoutError:
            record["ending"] = "still-running"
            return 504, "text/plain", b""
        except (OSError, ValueError, http.client.HTTPException) as error:
            lacked = f"an answer to {described(hook)} ({type(error).__name__})"
            record |= {"ending": "exited", "status": 1, "lacked": lacked}
            return 502, "text/plain", b""
        record |= {"ending": "flooded" if len(content) > MOST_OUTPUT else "exited"}
        record |= {"status": 0, "stdout": content}
        if 300 <= status < 400:
            record |= {"status": 1, "lacked": "a redirect, which canary does not follow"}
        elif status >= 400:
            record |= {"status": 1, "stderr": f"HTTP status {status}".encode()}
        return status, kind, content


def _secret_headers(hook: ConfiguredHook, env: dict[str, str]) -> dict[str, str]:
    """The harness is kept from the person's secrets, so it cannot fill these in."""
    stated, allowed = hook.handler.get("headers"), hook.handler.get("allowedEnvVars")
    names = allowed if isinstance(allowed, list) else []
    return {
        name.lower(): re.sub(
            r"\$(?:\{(\w+)\}|(\w+))",
            lambda m: env.get(m[1] or m[2], "") if (m[1] or m[2]) in names else "",
            value,
        )
        for name, value in (stated.items() if isinstance(stated, dict) else ())
        if isinstance(value, str) and any(str(each) in value and str(each) in env for each in names)
    }


def _address(url: str) -> tuple[str, int]:
    parts = urlsplit(url)
    return str(parts.hostname), parts.port or (443 if parts.scheme == "https" else 80)


def _connected(url: str, seconds: float) -> socket.socket:
    """By number, so that no resolver can turn `localhost` into another machine."""
    host, port = _address(url)
    if host != "localhost":
        return socket.create_connection((host, port), seconds)
    try:
        return socket.create_connection(("127.0.0.1", port), seconds)
    except OSError:
        return socket.create_connection(("::1", port), seconds)


def _post(url: str, headers: dict[str, str], payload: bytes, seconds: float) -> Answer:
    parts = urlsplit(url)
    if parts.username:
        login = unquote(f"{parts.username}:{parts.password or ''}").encode()
        headers = {"authorization": f"Basic {b64encode(login).decode()}"} | headers
    with closing(http.client.HTTPConnection(str(parts.hostname), parts.port)) as connection:
        connection.sock = _connected(url, seconds)
        if parts.scheme == "https":
            import ssl

            context = ssl.create_default_context()
            connection.sock = context.wrap_socket(connection.sock, server_hostname=parts.hostname)
        target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        connection.request("POST", quote(target, "%/?:@!$&'()*+,;="), payload, headers)
        answer = connection.getresponse()
        return answer.status, answer.getheader("Content-Type", ""), answer.read(MOST_OUTPUT + 1)


class _RelayServer(ThreadingHTTPServer):
    def __init__(self, relay: Relay) -> None:
        super().__init__(("127.0.0.1", 0), _RelayHandler)
        self.relay = relay

    def server_bind(self) -> None:
        """Without looking up the machine's name, which can take seconds."""
        TCPServer.server_bind(self)

    def handle_error(self, request: object, client_address: object) -> None:
        """A harness hangs up at the hook's timeout."""


class _RelayHandler(BaseHTTPRequestHandler):
    server: _RelayServer

    def do_POST(self) -> None:
        payload = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = self.server.relay.pass_on(int(self.path[1:]), dict(self.headers), payload)
        status, kind, content = answer
        self.send_response(status)
        if kind:
            self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: object) -> None:
        """Stay off the person's terminal."""
