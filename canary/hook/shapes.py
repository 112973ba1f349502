"""Turns a shape's template and a text into what a hook prints."""

from __future__ import annotations

from canary.base.templates import fill, merge
from canary.hook.lightjson import dumps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from canary.hook.facts import Facts


def render(shape: Facts, text: str, event: str, added: Facts | None = None) -> tuple[str, str, int]:
    """Returns the shape's stdout, stderr and exit status. `added` joins its JSON unchanged."""
    values = {"text": text, "event": event}
    lines = [fill(shape["stdout"], values)] if shape.get("stdout") else []
    if shape.get("json") or added:
        lines.append(dumps(merge(fill(shape.get("json") or {}, values), added or {})))
    stderr = fill(shape["stderr"], values) + "\n" if shape.get("stderr") else ""
    return "".join(f"{line}\n" for line in lines), stderr, shape.get("exit", 0)
