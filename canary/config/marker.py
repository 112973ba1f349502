"""The comment that ends every installed command."""

import re
from zlib import crc32

from msgspec import Struct

# Raised whenever the form of a line changes, so that older lines show as stale.
EPOCH = 1
_MARKER = re.compile(r" # hook-canary v(\d{1,6}) ([0-9a-f]{8}) \+(\d{1,2})(h?)\s*$")


class Created(Struct, frozen=True):
    """What was created to hold a line, so that uninstall needs no record but the file itself.

    Levels count outwards: the event's list, the tables around it, the document, the file, folders.
    """

    levels: int = 0
    header: bool = False


class Marked(Struct, frozen=True):
    body: str
    epoch: int
    edited: bool
    created: Created


def marked(body: str, created: Created) -> str:
    header = "h" if created.header else ""
    return f"{body} # hook-canary v{EPOCH} {_digest(body)} +{created.levels}{header}"


def read_marker(command: object) -> Marked | None:
    if not isinstance(command, str) or not (found := _MARKER.search(command)):
        return None
    body = command[: found.start()]
    return Marked(
        body, int(found[1]), _digest(body) != found[2], Created(int(found[3]), bool(found[4]))
    )


def _digest(body: str) -> str:
    return f"{crc32(body.encode(errors='replace')):08x}"
