"""Reads harness files and lays the person's over canary's. Standard library only, for hooks."""

import os
import sys
from collections.abc import Iterable
from typing import Any

from canary.base.errors import UsageError
from canary.base.templates import merge
from canary.hook.facts import GENERIC, read_cache, write_cache
from canary.hook.folders import is_shipped, short_hash, user_folder

FORMAT = 1
OBSERVATIONS_FORMAT = 1
_REPLY_KEYS = {
    **dict.fromkeys(("person", "rewrite", "replace", "refusals", "approvals"), dict),
    **dict.fromkeys(("version", "not_a_turn_end"), dict),
    "continues_once": bool,
    "size": int,
    "size_unit": str,
}


def merged_documents(files: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Returns one document per harness id, with the generic shapes and payload keys filled in."""
    documents: dict[str, dict[str, Any]] = {}
    for path in files:
        name = os.path.basename(os.path.dirname(path))
        blank = {"name": name, "programs": [], "signs": [], "events": {}, "shapes": {}}
        layer = _with_plugin_template(read_data_file(path), path)
        documents[name] = merge(documents.get(name, blank), layer) | {"id": name}
    generic = documents[GENERIC]
    for name, document in documents.items():
        try:
            document["payload"] = generic["payload"] | document.get("payload", {})
            if document.pop("common_shapes", True):
                document["shapes"] = generic["shapes"] | document["shapes"]
            lists = document.pop("harmless", {})
            why = document.pop("unmeasured", "")
            for event in document["events"].values():
                if why:
                    event.setdefault("unmeasured", why)
                if isinstance(event.get("harmless"), str):
                    event["harmless"] = lists[event["harmless"]]
        except (KeyError, TypeError, AttributeError) as error:
            raise UsageError(f"The harness file for {name} is malformed: {error!r}.") from error
    return documents


def _with_plugin_template(document: dict[str, Any], path: str) -> dict[str, Any]:
    config = document.get("config")
    if isinstance(config, dict) and "plugin_template_file" in config:
        source = os.path.join(os.path.dirname(path), str(config.pop("plugin_template_file")))
        try:
            with open(source, encoding="utf-8-sig") as file:
                config["plugin_template"] = file.read()
        except (OSError, ValueError) as error:
            raise UsageError(f"Cannot read the plugin that {path} names: {error}.") from error
    return document


def read_replies(paths: Iterable[str]) -> dict[str, Any]:
    replies: dict[str, Any] = {}
    for path in filter(os.path.isfile, paths):
        for key, value in (layer := read_data_file(path)).items():
            if not isinstance(value, _REPLY_KEYS.get(key, ())):
                raise UsageError(f"{path} has a bad key or value: {key}.")
        replies = merge(replies, layer)
    return replies


def parse_observations(path: str, content: bytes) -> dict[str, Any]:
    import json  # emit never needs it

    try:
        document = json.loads(content)
        stated = document.get("format") if isinstance(document, dict) else None
        if stated != OBSERVATIONS_FORMAT:
            raise ValueError(f"its format is {stated!r}, not {OBSERVATIONS_FORMAT}")
    except (ValueError, RecursionError) as error:
        raise UsageError(f"Cannot read the observations in {path}: {error}.") from error
    return dict(document)


def read_data_file(path: str) -> dict[str, Any]:
    return (read_shipped_file if is_shipped(path) else _parse)(path)


def read_shipped_file(path: str) -> dict[str, Any]:
    """Reads one of canary's files through a cache, since parsing them all is slow."""
    try:
        with open(path, "rb") as file:
            content = file.read()
    except OSError:
        return _parse(path)  # which names the cause
    kept = _cache_path(path)
    if (document := read_cache(kept, content)) is None:
        document = _parse(path)
        write_cache(kept, content, document)
    return document


def _cache_path(path: str) -> str:
    """Returns a path beside the bytecode in a checkout, and otherwise one in the user's cache."""
    here = os.path.dirname(os.path.abspath(__file__))
    name = f"hook-facts-{short_hash(sys.version + path)}"
    installed = path.startswith(os.path.dirname(here) + os.sep)
    return os.path.join(user_folder("cache") if installed else f"{here}/__pycache__", name)


def _parse(path: str) -> dict[str, Any]:
    import tomllib
    from json import detect_encoding

    try:
        with open(path, "rb") as file:
            content = file.read()
        document = tomllib.loads(content.decode(detect_encoding(content)))
    except (OSError, ValueError, RecursionError) as error:
        raise UsageError(f"Cannot read {path}: {error}.") from error
    if (stated := document.pop("format", FORMAT)) != FORMAT:
        raise UsageError(f"{path} has format {stated!r}; this canary reads format {FORMAT}.")
    return document
