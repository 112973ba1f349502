"""Takes the vendors' prompts and this machine's paths out of a recorded file."""

import json
import os
import re
import socket
import sys
from pathlib import Path
from typing import Any

from canary.core.folders import user_folder
from canary.core.jsondata import loads

REMOVED = "[removed]"
_OURS = re.compile(r"CANARY-[0-9a-f]{16,}|Run the hook test \w+")
_VENDORS_KEYS = {
    "tools",
    "description",
    "input_schema",
    "parameters",
    "toolDefinitions",
    "osVersion",
}
# A label such as "Stop hook feedback:" is format. Anything wordier may be a prompt.
_LABEL_WORDS = 9
_LONE_WORDS = 7  # with none of our text beside it
_LONGEST = 200


class Scrubber:
    def __init__(self, scratch: Path) -> None:
        places = {
            user_folder("cache"): "/cache",
            os.path.realpath(user_folder("cache")): "/cache",
            user_folder("config"): "/config",
            str(Path(__file__).parents[1]): "/checkout",
            sys.prefix: "/python",
            sys.base_prefix: "/python",
        } | {each: "/bin" for each in os.environ["PATH"].split(os.pathsep) if each.count("/") > 2}
        self._places = sorted(places.items(), key=lambda place: -len(place[0]))
        # Harnesses spell the project's path with other separators, in names of their own.
        parts = re.split(r"[^A-Za-z0-9]", str(scratch).strip("/"))
        self._scratch = re.compile("([^A-Za-z0-9]|%2F)".join(parts), re.IGNORECASE)

    def paths(self, text: str) -> str:
        text = self._scratch.sub(r"tmp\1scratch", text)
        for path, name in self._places:
            text = text.replace(path, name)
        return text

    def lines(self, content: bytes) -> str:
        """JSON Lines, or one JSON document."""
        try:
            records = [loads(line) for line in content.splitlines() if line.strip()]
        except ValueError:
            records = [loads(content)]
        return "".join(json.dumps(self.value(r), separators=(",", ":")) + "\n" for r in records)

    def value(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if isinstance(value, dict):
            return {
                self.paths(key): REMOVED if _is_vendors(key, item) else self.value(item)
                for key, item in value.items()
            }
        if value == socket.gethostname():
            return "host"
        return _without_prose(self.paths(value)) if isinstance(value, str) else value


def _is_vendors(key: str, value: Any) -> bool:
    return key in _VENDORS_KEYS and not _OURS.search(json.dumps(value))


def _without_prose(text: str) -> str:
    if not _OURS.search(text):
        return text if _is_label(text, _LONE_WORDS) else REMOVED
    lines = text.split("\n")
    ours = {number for number, line in enumerate(lines) if _OURS.search(line)}
    framing = {0, len(lines) - 1} | {number + step for number in ours for step in (-2, -1, 1)}
    kept: list[str] = []
    for number, line in enumerate(lines):
        if number in ours:
            kept.append(_around_ours(line))
        elif number in framing and _is_label(line):
            kept.append(line)
        elif kept[-1:] != [REMOVED]:
            kept.append(REMOVED)
    return "\n".join(kept)


def _around_ours(line: str) -> str:
    """Keeps the words that open the line, and those that touch our text."""
    pieces = re.split(f"({_OURS.pattern})", line)
    for index in range(0, len(pieces), 2):
        if len(words := pieces[index].split(" ")) > _LABEL_WORDS + 2:
            pieces[index] = " ".join([*words[:_LABEL_WORDS], REMOVED, *words[-2:]])
        if len(pieces[index]) > 2 * _LONGEST:
            pieces[index] = pieces[index][:_LONGEST] + REMOVED + pieces[index][-_LONGEST:]
    return "".join(pieces)


def _is_label(text: str, words: int = _LABEL_WORDS) -> bool:
    return len(text.split()) <= words and len(text) <= _LONGEST
