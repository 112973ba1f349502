"""What passes between a harness and the scripted model, free of any one API's spelling."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

import orjson

Json = dict[str, Any]


@dataclass(frozen=True)
class Tool:
    name: str
    schema: Json
    namespace: str | None = None
    freeform: bool = False  # takes one string, not JSON arguments


@dataclass(frozen=True)
class Call:
    """A tool call that the model asks for."""

    id: str
    tool: Tool
    arguments: Json


@dataclass(frozen=True)
class Reply:
    text: str = ""
    call: Call | None = None
    input_tokens: int = 10  # a large count makes a harness compact its history
    error: bool = False  # the request is rejected


@dataclass
class Request:
    number: int
    time: float
    body: Json
    tools: dict[str, Tool] = field(default_factory=dict)
    # "main" for the agent's own conversation, "subagent", "summary", or "side" for titles.
    conversation: str = "side"
    final: bool = False  # the model answered that it was done, or the plan ends the turn here

    @cached_property
    def texts(self) -> list[str]:
        """Every string in it, but for the descriptions of tools."""
        return _strings([value for key, value in self.body.items() if key != "tools"])

    @cached_property
    def descriptions(self) -> list[str]:
        """Those of its tools."""
        return _strings([self.body.get("tools")])


def _strings(values: list[Any]) -> list[str]:
    texts, pending = [], values[::-1]
    while pending:
        if isinstance(value := pending.pop(), str):
            texts.append(value)
        elif isinstance(value, dict | list):
            pending += reversed(value.values()) if isinstance(value, dict) else reversed(value)
    return texts


@dataclass(frozen=True)
class Response:
    content_type: str
    content: bytes
    status: int = 200


class Api(Protocol):
    """One vendor's wire format. Each module of this package is one."""

    def serves(self, path: str) -> bool: ...

    def tools(self, body: Json) -> list[Tool]: ...

    def render(self, reply: Reply, request: Request, path: str) -> Response: ...


def json_response(body: Json) -> Response:
    return Response("application/json", orjson.dumps(body))


def event_stream(events: Iterable[Json], *, named: bool, last: bytes = b"") -> Response:
    """Server-sent events. `named` repeats each event's type on an `event:` line."""
    frames = (
        (f"event: {event['type']}\n".encode() if named else b"")
        + b"data: "
        + orjson.dumps(event)
        + b"\n\n"
        for event in events
    )
    return Response("text/event-stream", b"".join(frames) + last)
