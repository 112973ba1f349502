"""What to look for: bytes that pick out candidate lines, and a test on decoded text."""

import re
from collections.abc import Collection

from canary.hook.emit import SENTINEL_PATTERN, SENTINEL_PREFIX
from canary.transcripts.escaping import spellings

SENTINEL = re.compile(SENTINEL_PATTERN)


class Sentinels:
    core = SENTINEL_PREFIX  # every string in which something is found holds this

    def __init__(self, wanted: Collection[str]) -> None:
        # A whole sentinel is found three times as fast as the prefix, but each takes a pass.
        few = 0 < len(wanted) <= 2 and all(map(SENTINEL.fullmatch, wanted))
        self.substrings = [each.encode() for each in (wanted if few else [SENTINEL_PREFIX])]
        self._wanted = set(wanted)
        self._lengths = {len(sentinel) for sentinel in wanted}

    def found_in(self, text: str) -> set[str]:
        # A harness may join other text straight on, and that text may begin with a hex digit.
        starts = {found[:size] for found in SENTINEL.findall(text) for size in self._lengths}
        return starts & self._wanted

    def may_be_in(self, line: bytes) -> bool:
        return bool(self.found_in(line.decode("latin-1")))


class Phrase:
    """A person's own text, however JSON or markup has escaped it."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._spellings = spellings(text)
        self.core: str = max(re.findall(r"[A-Za-z0-9 _.,:-]+", text), key=len, default="")
        if self.core:
            self.substrings = [self.core.encode()]
        else:
            # Every character can be escaped, so any line with an escape is a candidate too.
            self.substrings = [text.encode("utf-8", "replace"), b"\\", b"&"]

    def found_in(self, text: str) -> set[str]:
        found = self._text in text or any(each in text for each in self._spellings)
        return {self._text} if found else set()

    def may_be_in(self, line: bytes) -> bool:
        return True


Query = Sentinels | Phrase
