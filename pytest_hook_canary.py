"""pytest's way into canary, which every pytest run in the environment loads.

A run that asks for no cases must go as it would without canary. So this module stands outside the
package, whose name a project may use too, and it keeps to what every pytest has.
"""

from __future__ import annotations

import sys
from collections.abc import Generator
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any

import pytest

_FILE = ".canary.toml"
_OPTIONS: dict[str, dict[str, Any]] = {
    "--canary": {"action": "store_true", "help": f"Run the cases in {_FILE} too."},
    "--canary-harness": {
        "action": "append",
        "metavar": "HARNESS[@VERSION]",
        "help": "Run them on this one, not on each that has hooks here. Repeatable.",
    },
    "--canary-assume-trusted": {"action": "store_true", "help": "Set approval aside."},
    "--canary-online": {
        "action": "store_true",
        "help": "Let the hooks use the network. Only on the command line itself.",
    },
}


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Generator[None, Any, None]:
    """Adds only the options that this run names and that the project has left free.

    A conftest.py may add an option of the same name as late as during collection.
    """
    known = early_config.known_args_namespace
    named = set(_OPTIONS) if known.help else _unclaimed(parser, args)
    for flag, value in pairwise(args):
        # As a path, it would keep pytest from loading the conftest.py files of `testpaths`.
        if flag == "--canary-harness" and value in known.file_or_dir:
            known.file_or_dir.remove(value)
    yield
    for flag, settings in _OPTIONS.items():
        if flag in named and flag in _unclaimed(parser, [flag, *args]):
            group = parser.getgroup("hook-canary", "cases for the hooks of coding agents")
            group.addoption(flag, dest=_destination(flag), **settings)


def pytest_configure(config: pytest.Config) -> None:
    def given(flag: str) -> Any:
        return config.getoption(_destination(flag), None)

    if given("--canary-online") and not _typed("--canary-online", config):
        raise pytest.UsageError(
            "--canary-online counts only on pytest's own command line. Take it out of addopts, "
            "PYTEST_ADDOPTS, the file of arguments or the code that adds it."
        )
    paths = getattr(config, "args", [])  # An old pytest has none under --help.
    if not (given("--canary") or any(str(p).split("::")[0].endswith(_FILE) for p in paths)):
        return
    _check_that_cases_can_run()
    from canary.pytest_plugin import CasesPlugin

    plugin = CasesPlugin(
        file_name=_FILE,
        everywhere=bool(given("--canary")),
        harnesses=given("--canary-harness") or [],
        assume_trusted=bool(given("--canary-assume-trusted")),
        online=bool(given("--canary-online")),
    )
    config.pluginmanager.register(plugin)


def _destination(flag: str) -> str:
    return "hook" + flag[1:].replace("-", "_")


def _unclaimed(parser: pytest.Parser, args: list[str]) -> set[str]:
    try:
        unknown = parser.parse_known_and_unknown_args(args)[1]
    except pytest.UsageError:  # The option is another's, or pytest is about to report the mistake.
        return set()
    return {word.partition("=")[0] for word in unknown}


def _typed(flag: str, config: pytest.Config) -> bool:
    """A worker of pytest-xdist is told the command line of the process that started it."""
    worker = getattr(config, "workerinput", None)
    command_line = worker["mainargv"] if worker else sys.orig_argv
    return flag in command_line and flag in config.invocation_params.args


def _check_that_cases_can_run() -> None:
    instead = "or run the cases with: canary test"
    if not hasattr(pytest, "version_tuple"):  # It came with pytest 7.
        raise pytest.UsageError(
            f"canary's cases need pytest 7 or later, and this is {pytest.__version__}. "
            f"Upgrade it, {instead}"
        )
    spec = find_spec("canary")
    if spec and spec.origin and not Path(spec.origin).with_name("pytest_plugin.py").is_file():
        raise pytest.UsageError(f"{spec.origin} hides canary's own package. Rename it, {instead}")
