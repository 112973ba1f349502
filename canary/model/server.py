"""The loopback HTTP server in front of a script."""

import gzip
import socketserver
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

from canary.core.jsondata import loads
from canary.model import chat, generate_content, messages, responses
from canary.model.exchange import Api, Reply, Request, Response, json_response

APIS: tuple[Api, ...] = (messages, responses, chat, generate_content)
# Every API reads this, and no harness waits to try a bad request again.
_ERROR = {"type": "invalid_request_error", "code": 400, "message": "The hook test rejects this."}
_REJECTION = replace(json_response({"type": "error", "error": _ERROR}), status=400)


class ScriptedModel(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, answer: Callable[[Request], Reply]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests: list[Request] = []
        self.errors: list[str] = []
        self._answer = answer
        self._turn = threading.Lock()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_address[1]}"

    def respond(self, path: str, content: bytes) -> Response | None:
        if path.endswith(("/count_tokens", ":countTokens")):
            return json_response({"input_tokens": 10, "totalTokens": 10})
        api = next((api for api in APIS if api.serves(path)), None)
        if api is None:
            return None
        body = loads(content)
        tools = {tool.name: tool for tool in api.tools(body)}
        with self._turn:
            request = Request(len(self.requests) + 1, time.time(), body, tools)
            self.requests.append(request)
            reply = self._answer(request)
            return _REJECTION if reply.error else api.render(reply, request, path)

    def handle_error(self, request: object, client_address: object) -> None:
        """A harness that hangs up is routine; unreadable requests are kept in `errors`."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: ScriptedModel

    def do_POST(self) -> None:
        try:
            response = self.server.respond(urlsplit(self.path).path, self._content())
        except (ValueError, TypeError, KeyError, AttributeError, gzip.BadGzipFile) as error:
            # A request that was not read might have carried the text, so the launch must know.
            self.server.errors.append(f"could not read a request to {self.path}: {error!r}")
            self._send(400, json_response({"error": {"message": "unreadable request"}}))
            return
        self._send(response.status if response else 404, response or json_response({}))

    def do_GET(self) -> None:
        self._send(404, json_response({}))

    def do_CONNECT(self) -> None:
        """Some releases send even loopback traffic to the proxy, which then serves only itself."""
        self.close_connection = self.path != urlsplit(self.server.url).netloc
        self.send_response(403 if self.close_connection else 200)
        self.end_headers()

    def do_HEAD(self) -> None:
        self._send(200, Response("text/plain", b""))

    def _content(self) -> bytes:
        if "chunked" in self.headers.get("Transfer-Encoding", ""):
            chunks = []
            while size := int(self.rfile.readline().split(b";")[0], 16):
                chunks.append(self.rfile.read(size))
                self.rfile.readline()
            self.rfile.readline()
            content = b"".join(chunks)
        else:
            content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        return gzip.decompress(content) if self.headers["Content-Encoding"] == "gzip" else content

    def _send(self, status: int, response: Response) -> None:
        self.send_response(status)
        self.send_header("Content-Type", response.content_type)
        self.send_header("Content-Length", str(len(response.content)))
        self.end_headers()
        self.wfile.write(response.content)

    def log_message(self, format: str, *args: object) -> None:
        """Stay off the person's terminal."""


@contextmanager
def serving(answer: Callable[[Request], Reply]) -> Iterator[ScriptedModel]:
    with ScriptedModel(answer) as model:
        threading.Thread(target=model.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield model
        finally:
            model.shutdown()
