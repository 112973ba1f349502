"""Gathers the secrets that a project and its settings hold."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from canary.base.errors import CanaryError
from canary.config.discovery import discover
from canary.config.document import Document
from canary.config.reading import read_document
from canary.config.secrets import Secrets
from canary.core.findings import Finding
from canary.hook.folders import project_root
from canary.registry.lookup import Registry

# Not hook files, but a hook may well read them.
_BESIDE = (".env", ".env.local", ".envrc", ".mcp.json", ".canary.toml")


def secrets_around(start: Path, findings: list[Finding], also: Sequence[Document] = ()) -> Secrets:
    """Those in every harness's settings, and in the files that the findings are about."""
    documents: dict[Path, Document] = {}
    for harness in Registry().harnesses:
        with suppress(CanaryError):
            documents |= {each.path: each.document for each in discover(harness, start).sources}
    files = {Path(each.extra["file"]) for each in findings if each.extra.get("file")}
    files |= {
        Path(folder, name) for folder in (start, project_root(str(start))) for name in _BESIDE
    }
    return Secrets([*documents.values(), *map(read_document, files - documents.keys()), *also])
