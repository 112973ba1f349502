"""What `say` and `gate` remember between the calls of one session."""

from __future__ import annotations

import os
import time

from canary.hook.folders import short_hash
from canary.hook.lightjson import dumps, loads
from canary.hook.state import FORMAT, replace_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from canary.hook.reply import HookReply

# Without a session id, calls that are this far apart belong to different sessions.
_NAMELESS_SESSION_SECONDS = 3600


class Memory:
    """One small JSON file for each session, agent, event and `subject`."""

    def __init__(self, reply: HookReply, *subject: str) -> None:
        firing = reply.firing
        key = (firing.harness["id"], firing.session, firing.text("agent"), firing.event, *subject)
        self.stem = os.path.join(reply.state.folder, "gates", short_hash(repr(key)))
        self.known: dict[str, Any] = {}
        try:
            with open(f"{self.stem}.json", encoding="utf-8") as file:
                age = time.time() - os.fstat(file.fileno()).st_mtime
                found = loads(file.read())
        except (OSError, ValueError):
            return
        current = firing.session or age < _NAMELESS_SESSION_SECONDS
        if current and isinstance(found, dict) and found.get("format") == FORMAT:
            self.known = found

    def keep(self, **fields: Any) -> None:
        """Raises OSError if nothing can be kept."""
        self.known |= {"format": FORMAT} | fields
        self.write(".json", dumps(self.known))

    def write(self, suffix: str, text: str) -> str:
        replace_file(path := self.stem + suffix, text.encode("utf-8", "replace"))
        return path
