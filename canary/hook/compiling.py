"""Boils the harness files down to what a hook keeps in its cache. It runs when they change."""

import os

from canary.base.errors import UsageError
from canary.base.versions import nearest
from canary.hook.choice import Choice, Intent, Json, rankings, safest
from canary.hook.documents import merged_documents, parse_observations, read_replies

_NEEDED = ("id", "name", "programs", "signs", "payload", "events", "shapes")
_DEFAULT_TIMEOUT = 60
_INTENTS: tuple[Intent, ...] = ("inform", "refuse")


def compile_facts(files: list[str]) -> dict[str, Json]:
    documents = merged_documents(files)
    return {name: {key: data[key] for key in _NEEDED} for name, data in documents.items()}


def compile_channels(known: Json, files: list[str]) -> Json:
    """Compiles a harness's channels from its own and the generic files, with canary's first."""
    described = [path for path in files if os.path.basename(path) == "harness.toml"]
    harness: Json = {"documented": []} | merged_documents(described).get(known["id"], known)
    replies = read_replies(path for path in files if os.path.basename(path) == "replies.toml")
    cells = _cells([path for path in files if path.endswith(".json")])
    config = harness.get("config", {})
    timeout = config.get("timeout", {})
    events = {}
    for event in harness["events"]:
        seconds = timeout.get("event_defaults", {}).get(event, timeout.get("default"))
        releases = _releases(harness, replies, event, cells)
        events[event] = {"releases": releases, "timeout": seconds or _DEFAULT_TIMEOUT}
    imports = [each["imported_from"] for each in config.get("files", ()) if "imported_from" in each]
    return {"events": events, "replies": replies, "imports": imports}


def _cells(files: list[str]) -> list[Json]:
    """Returns the latest reading of each cell in which the wire gave an answer."""
    latest: dict[tuple[str, ...], Json] = {}
    for path in files:
        try:
            with open(path, "rb") as file:
                document = parse_observations(path, file.read())
            for cell in document.get("cells", ()):
                key = (document["version"], cell["scenario"], cell["event"], cell["shape"])
                answers = cell["evidence"] == "wire" and cell["verdict"] != "CANNOT TELL"
                if answers and cell["date"] >= latest.get(key, cell)["date"]:
                    latest[key] = cell | {"version": document["version"]}
        except (OSError, KeyError, TypeError) as error:
            raise UsageError(f"Cannot read the observations in {path}: {error}.") from error
    return list(latest.values())


def _releases(harness: Json, replies: Json, event: str, cells: list[Json]) -> dict[str, Json]:
    """Returns a choice for each release, oldest first, and under "" for an unknown one."""
    ranked = rankings(harness, replies, event, cells)
    unknown: Json = {intent: _best(safest(ranked, intent)) for intent in _INTENTS}
    if "" in ranked:
        claimed = any(claim["event"] == event for claim in harness["documented"])
        return {"": unknown | {"size": replies.get("size"), "unknown": not claimed}}
    sizes = {c["version"]: c["size"] for c in cells if c["event"] == event and c.get("size")}
    choices: Json = {}
    for version, ranking in ranked.items():
        size = sizes.get(nearest(version, sizes) or "", {})
        choices[version] = {intent: _best(ranking[intent]) for intent in _INTENTS}
        choices[version]["size"] = size["whole"] if size.get("cut") else None
    smallest = min((each["size"] for each in choices.values() if each["size"]), default=None)
    return choices | {"": unknown | {"size": smallest}}


def _best(choices: list[Choice]) -> Json | None:
    return next(({"template": c.template, "terminal_only": c.terminal_only} for c in choices), None)
