"""Hook files further down in a repository, which count once the harness is started there."""

import os
from collections.abc import Iterator
from pathlib import Path

from canary.config.discovery import discover
from canary.config.setup import Setup
from canary.core.git import git_output, locate
from canary.registry.harness import Harness


def setups_below(harnesses: list[Harness], start: Path) -> Iterator[Setup]:
    """Yields a setup for each harness and subfolder with a hook file that git does not ignore."""
    start = start.resolve()
    files = [
        (harness, file.path)
        for harness in harnesses
        for file in harness.config.files
        if file.scope in ("project", "local") and not file.imported_from
        if file.looks_in in ("start", "ancestors", "main-checkout")
    ]
    if not files or not locate(start):
        return
    patterns = dict.fromkeys(f":(glob)*/**/{pattern}" for _, pattern in files)
    listing = git_output(start, "ls-files", "-z", "-co", "--exclude-standard", "--", *patterns)
    paths = [Path(os.fsdecode(each)) for each in sorted((listing or b"").split(b"\0")) if each]
    places = {
        (harness.id, start / path.parents[pattern.count("/")]): harness
        for harness, pattern in files
        for path in paths
        if path.match(pattern) and (start / path).is_file()
    }
    for (_, folder), harness in places.items():
        if folder != start:
            yield discover(harness, folder)
