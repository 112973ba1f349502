"""Where the benchmark runs: a throwaway home, and no harness but a fetched one."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from canary.registry.lookup import Registry
from canary.session.cache import cache_folder
from canary.session.programs import Program, resolve, targets

_PROGRAMS = """
    bash bwrap cat chmod cp dirname echo env find git grep jq ls mkdir node rm sh touch uname xargs
"""


class Skipped(Exception):
    """A row cannot be measured here. The message says what is missing."""


@dataclass(frozen=True)
class Setting:
    scratch: Path
    corpora: Path
    venvs: list[Path]  # in which the wheel is installed
    plugin: Path | None = None  # to search in the place of the constructed hooks

    def project(self, name: str) -> Path:
        folder = self.scratch / name
        subprocess.run(["git", "init", "--quiet", folder], check=True)
        return folder

    def fetched(self, name: str) -> Program:
        (target,) = targets([f"{name}@pinned"], Registry())
        package = target.harness.package
        if not (package and (cache_folder() / name / package.pinned).is_dir()):
            raise Skipped(f"{name} is not fetched")
        return resolve(target)


@contextmanager
def throwaway(corpora: Path | None, venvs: Sequence[Path] = ()) -> Iterator[Setting]:
    """Replaces this process's environment for good."""
    with tempfile.TemporaryDirectory(prefix="canary-bench-") as name:
        scratch = Path(name).resolve()
        for folder in ("home", "bin", "system"):
            (scratch / folder).mkdir()
        for program in _PROGRAMS.split():
            if found := shutil.which(program):
                (scratch / "bin" / program).symlink_to(found)
        (scratch / "bin/canary").symlink_to(Path(sys.executable).with_name("canary"))
        for python in ("python", "python3"):
            (scratch / "bin" / python).symlink_to(os.path.realpath(sys.executable))
        cache = cache_folder().parent
        os.environ.clear()
        os.environ.update(
            HOME=str(scratch / "home"),
            PATH=str(scratch / "bin"),
            LANG="C.UTF-8",
            CANARY_CACHE=str(cache),
            CANARY_SYSTEM_ROOT=str(scratch / "system"),
        )
        kept = corpora.resolve() if corpora else scratch / "corpora"
        yield Setting(scratch, kept, [venv.absolute() for venv in venvs])
