"""How a text looks once JSON or markup has been put around it."""

import json
import re
from functools import lru_cache

_QUOTE = r'(?:\\*"|&quot;|&#34;)'
_VALUE_OPENS = re.compile(rf"{_QUOTE}:(?=({_QUOTE}))")


@lru_cache(64)
def spellings(text: str) -> set[str]:
    """Returns `text` as it is, as it is in a JSON string, and as it is in markup."""
    import html  # slow to import, and most sentinels are judged without it

    return {
        text,
        json.dumps(text)[1:-1],
        json.dumps(text, ensure_ascii=False)[1:-1],
        html.escape(text, quote=False),
        html.escape(text),
        text.replace("<", "&lt;").replace(">", "&gt;"),
    }


def arrived_raw(text: str, sentinel: str) -> bool:
    """Tells whether the sentinel is still inside the hook's JSON, which was not parsed."""
    return any(text.startswith(sentinel, found.end(1)) for found in _VALUE_OPENS.finditer(text))
