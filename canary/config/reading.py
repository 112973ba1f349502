"""Reads a config file of any format. A fault is kept in the document, not raised."""

import re
from pathlib import Path

from canary.base.drafts import draft_of
from canary.config import jsonc, toml, yaml_header
from canary.config.document import LARGEST_CONFIG, Document, Malformed, decode


def read_document(path: Path, *, as_toml: bool = False) -> Document:
    if (draft := draft_of(path)) and draft.content is not None:
        return parse_document(draft.content, path.with_suffix(".toml") if as_toml else path)
    try:
        if not path.is_file():
            return Document(error=Malformed("it is not a file"))
        with path.open("rb") as file:
            content = file.read(LARGEST_CONFIG + 1)
    except OSError as error:
        return Document(error=Malformed(f"it cannot be read: {error.strerror}"))
    if len(content) > LARGEST_CONFIG:
        return Document(error=Malformed(f"it is larger than {LARGEST_CONFIG >> 20} MB"))
    return parse_document(content, path.with_suffix(".toml") if as_toml else path)


def parse_document(content: bytes, path: Path) -> Document:
    document = decode(content)
    try:
        if document.error is None:
            {".toml": toml, ".md": yaml_header}.get(path.suffix, jsonc).parse(document)
            _refuse_wrapped_hooks(document)
    except Malformed as error:
        document.error = error
    return document


def _refuse_wrapped_hooks(document: Document) -> None:
    """Such a file parses, and would pass for one with no hooks."""
    if isinstance(document.data, list | str) and re.search(r'"hooks\\?"\s*:', document.text):
        kind = "an array" if isinstance(document.data, list) else "a string"
        raise Malformed(f"it holds {kind}, where the settings must be one object")


def is_toml(path: Path) -> bool:
    return path.suffix == ".toml"
