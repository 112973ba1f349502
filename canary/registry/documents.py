"""Reads harness files and lays the person's over canary's. Standard library only, for hooks."""

import marshal
import os
import sys
from typing import Any

from canary.base.errors import UsageError
from canary.base.templates import merge
from canary.hook.facts import GENERIC, keep
from canary.hook.folders import registries, short_hash, user_folder

FORMAT = 1


def merged_documents(files: list[str]) -> dict[str, dict[str, Any]]:
    """One document per harness id, with the generic shapes and payload keys filled in."""
    documents: dict[str, dict[str, Any]] = {}
    for path in files:
        name = os.path.basename(os.path.dirname(path))
        blank = {"name": name, "programs": [], "signs": [], "events": {}, "shapes": {}}
        read = read_shipped_file if path.startswith(registries()[0] + os.sep) else read_data_file
        documents[name] = merge(documents.get(name, blank), read(path)) | {"id": name}
    generic = documents[GENERIC]
    for name, document in documents.items():
        try:
            document["payload"] = generic["payload"] | document.get("payload", {})
            if document.pop("common_shapes", True):
                document["shapes"] = generic["shapes"] | document["shapes"]
            lists = document.pop("harmless", {})
            for event in document["events"].values():
                if isinstance(event.get("harmless"), str):
                    event["harmless"] = lists[event["harmless"]]
        except (KeyError, TypeError, AttributeError) as error:
            raise UsageError(f"The harness file for {name} is malformed: {error!r}.") from error
    return documents


def read_shipped_file(path: str) -> dict[str, Any]:
    """Parsing all the TOML takes longer than most commands, so the result is kept."""
    kept, content = _kept_at(path), b""
    try:
        with open(path, "rb") as file:
            content = file.read()
        with open(kept, "rb") as file:
            source, document = marshal.loads(file.read())
        if source == content:
            return dict(document)
    except (OSError, EOFError, ValueError, TypeError):
        pass
    parsed = read_data_file(path)
    keep(kept, (content, parsed))
    return parsed


def _kept_at(path: str) -> str:
    """In a checkout, with the bytecode. An installed package is left as pip wrote it."""
    here = os.path.dirname(os.path.abspath(__file__))
    name = f"hook-facts-{short_hash(sys.version + path)}"
    installed = path.startswith(os.path.dirname(here) + os.sep)
    return os.path.join(user_folder("cache") if installed else f"{here}/__pycache__", name)


def read_data_file(path: str) -> dict[str, Any]:
    import tomllib

    try:
        with open(path, "rb") as file:
            content = file.read()
        utf16 = content.startswith((b"\xff\xfe", b"\xfe\xff"))
        document = tomllib.loads(content.decode("utf-16" if utf16 else "utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise UsageError(f"Cannot read {path}: {error}.") from error
    if (stated := document.pop("format", FORMAT)) != FORMAT:
        raise UsageError(f"{path} has format {stated!r}; this canary reads format {FORMAT}.")
    return document
