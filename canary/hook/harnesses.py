"""Loads what a hook needs to know about every harness."""

from __future__ import annotations

from canary.hook.facts import cached, harness_files
from canary.hook.folders import registries

TYPE_CHECKING = False
if TYPE_CHECKING:
    from canary.hook.facts import Facts


def load_harnesses() -> dict[str, Facts]:
    """Returns the facts of each harness by its id, from the cache if the files are unchanged."""
    return cached("facts", harness_files(registries()), _compile)


def _compile(files: list[str]) -> Facts:
    from canary.hook.compiling import compile_facts

    return compile_facts(files)
