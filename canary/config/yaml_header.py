"""The YAML front matter of a Markdown file, with the place of each value."""

import json
import re
from typing import Any

from canary.config.document import Document, Malformed, Span
from canary.core.jsondata import JsonPath

_HEADER = re.compile(r"\A---[ \t]*\r?\n.*?^(?=---[ \t]*\r?$)", re.DOTALL | re.MULTILINE)
# A key at the margin, with all that stands under it.
_ENTRY = re.compile(r"""^["']?([\w-]+)["']?[ \t]*:.*\n(?:(?:[ \t#-].*|\r?)\n)*""", re.MULTILINE)
_MOST_VALUES = 20_000  # aliases can multiply a short text without end


def has_hooks(text: str) -> bool:
    return "hooks" in entries(text)


def entries(text: str) -> dict[str, tuple[int, int]]:
    """Where each top-level key starts, and its value ends."""
    header = _HEADER.match(text)
    return {found[1]: found.span() for found in _ENTRY.finditer(header[0] if header else "")}


def parse(document: Document) -> None:
    """Fills in the name and the hooks. Raises Malformed.

    Harnesses forgive tabs, and a name or a description that is no YAML.
    """
    places, text = entries(document.text), document.text
    lines = [0, *(found.end() for found in re.finditer("\n", text))]
    document.data = {}
    for key in (key for key in ("name", "hooks") if key in places):
        start, end = places[key]
        own = re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), text[start:end])
        try:
            document.data |= _read("\n" * text.count("\n", 0, start) + own, lines, document)
        except Malformed:
            if key == "hooks":
                document.data = None
                raise
            document.data[key] = own.partition(":")[2].strip()


def _read(text: str, lines: list[int], document: Document) -> dict[str, Any]:
    import yaml  # slow to load, and most projects have no such file

    try:
        loader = yaml.SafeLoader(text)
        read = _value(loader, loader.get_single_node(), (), lines, document)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = (mark.line + 1, mark.column + 1) if mark else ()
        raise Malformed(f"its front matter is not YAML: {error.problem}", *place) from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise Malformed("its front matter is not YAML") from error
    if not isinstance(read, dict):
        raise Malformed("a colon in its front matter has no space after it", text.count("\n"))
    return read


def _value(loader: Any, node: Any, path: JsonPath, lines: list[int], document: Document) -> Any:
    """A span is only the start of the value's line."""
    at = lines[min(node.start_mark.line, len(lines) - 1)]
    document.spans[path] = Span(at, at, at)
    if len(document.spans) > _MOST_VALUES:
        raise Malformed("its front matter holds too many values")
    if node.id == "sequence":
        return [
            _value(loader, each, (*path, n), lines, document) for n, each in enumerate(node.value)
        ]
    if node.id == "scalar":
        # Harnesses read YAML 1.2, where yes, no and dates are text.
        typed = node.tag.endswith((":int", ":float", ":null")) or (
            node.tag.endswith(":bool") and node.value.lower() in ("true", "false")
        )
        return loader.construct_object(node) if typed else node.value
    loader.flatten_mapping(node)
    pairs = ((str(key.value), each) for key, each in node.value)
    return {key: _value(loader, each, (*path, key), lines, document) for key, each in pairs}


def entry(key: str, value: Any, indent: str = "") -> str:
    """In blocks, with each scalar as JSON. A harness that mends bad YAML spoils other forms."""
    if isinstance(value, dict) and value:
        inner = (entry(str(name), each, f"{indent}  ") for name, each in value.items())
    elif isinstance(value, list) and value:
        inner = (entry("", each, f"{indent}  ") for each in value)
    else:
        return f"{indent}{_opening(key)} {json.dumps(value, ensure_ascii=False)}\n"
    return f"{indent}{_opening(key)}\n{''.join(inner)}"


def _opening(key: str) -> str:
    return f"{key if key.isidentifier() else json.dumps(key)}:" if key else "-"
