"""Tells a misspelt or foreign name from one that may just be newer than canary's lists."""

from collections.abc import Iterable
from difflib import get_close_matches
from unicodedata import normalize

from canary.base.wording import plain_key
from canary.config.setup import Setup
from canary.registry.harness import Harness
from canary.registry.rulebook import load_rulebook


def near_miss(name: str, known: Iterable[str]) -> str | None:
    spelled = {plain_key(each): each for each in reversed(list(known))}
    plain = plain_key(normalize("NFKC", name).replace(" ", ""))[:200]
    swapped = (plain[:i] + plain[i + 1] + plain[i] + plain[i + 2 :] for i in range(len(plain) - 1))
    same = [each for each in (plain, *swapped) if each in spelled]
    nearest = same or get_close_matches(plain, spelled, n=1, cutoff=0.85)
    return spelled[nearest[0]] if nearest else None


def foreign_event(setup: Setup, name: str) -> tuple[Harness, str | None] | None:
    """Returns the harness that has this event, and this harness's event for the same moment."""
    for other in _other_harnesses(setup):
        if event := other.events.get(name):
            same = setup.harness.events_in((event.role,)) if event.role else []
            return other, next(iter(same), None)
    return None


def foreign_tool(setup: Setup, name: str) -> tuple[Harness, str | None] | None:
    """Returns the harness that has this tool, and this harness's tool of the same kind."""
    own = setup.harness.config.matching.tools
    for other in _other_harnesses(setup):
        for kind, names in other.config.matching.tools.items():
            if name in names:
                same = own.get(kind) or own.get({"edit": "write", "write": "edit"}.get(kind, ""))
                return other, same[0] if same else None
    return None


def is_foreign_type(setup: Setup, kind: object) -> bool:
    """Tells whether another harness has this type of hook."""
    return any(kind in load_rulebook(other.id).entries.types for other in _other_harnesses(setup))


def _other_harnesses(setup: Setup) -> list[Harness]:
    """Returns the other harnesses. Those that can be launched are likelier, and come first."""
    others = (other for other in setup.registry.harnesses if other.id != setup.harness.id)
    return sorted(others, key=lambda other: other.launch is None)
