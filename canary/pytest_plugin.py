"""Collects a project's cases as pytest items. Every pytest run loads this, so it loads little."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from canary.core.findings import Finding

_FILE = ".canary.toml"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("canary", "cases for the hooks of coding agents")
    group.addoption("--canary", action="store_true", help=f"Run the cases in {_FILE} too.")
    group.addoption(
        "--canary-harness",
        action="append",
        default=[],
        metavar="HARNESS[@VERSION]",
        help="Run them on this one, not on each that has hooks here. Repeatable.",
    )
    group.addoption("--canary-assume-trusted", action="store_true", help="Set approval aside.")


def pytest_configure(config: pytest.Config) -> None:
    """The file lies at the top of the project, which `testpaths` may leave out."""
    if config.getoption("canary") and config.args_source != pytest.Config.ArgsSource.ARGS:
        from canary.hook.folders import project_root

        if not (path := Path(project_root(str(config.rootpath)), _FILE)).is_file():
            raise pytest.UsageError(f"--canary needs {path}, which is not there.")
        config.args.append(str(path))


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.File | None:
    if not file_path.name.endswith(_FILE):
        return None
    asked = parent.config.getoption("canary") or parent.session.isinitpath(file_path)
    return CasesFile.from_parent(parent, path=file_path) if asked else None


class CasesFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from canary.base.errors import CanaryError
        from canary.cases.reading import read_cases
        from canary.hook.folders import project_root
        from canary.registry.lookup import Registry

        self._root = Path(project_root(str(self.path.parent)))
        try:
            cases = read_cases(self._root, [self.path], Registry())
        except CanaryError as error:
            raise self.CollectError(str(error)) from error
        for name in dict.fromkeys(case.name for case in cases):
            yield CaseItem.from_parent(self, name=name)

    @cached_property
    def findings(self) -> "list[Finding]":
        """The selected cases are played at once, which is far quicker than one by one."""
        from canary.api import test

        chosen = {item.name for item in self.session.items if item.parent is self}
        return test(
            self.config.getoption("canary_harness"),
            project=self._root,
            cases=[self.path],
            select=chosen.__contains__,
            assume_trusted=self.config.getoption("canary_assume_trusted"),
        ).findings


class CaseItem(pytest.Item):
    def runtest(self) -> None:
        from canary.report.cases import release_of, result_of
        from canary.report.junit import in_words

        assert isinstance(self.parent, CasesFile)
        # A finding about no case says why a harness could not be run.
        own = [f for f in self.parent.findings if f.extra.get("case", self.name) == self.name]
        if wrong := [each for each in own if result_of(each) not in ("passed", "skipped")]:
            pytest.fail(
                "\n\n".join(f"{release_of(f)}: {in_words(f)}" for f in wrong), pytrace=False
            )
        if not any(result_of(each) == "passed" for each in own):
            pytest.skip(" ".join(each.detail for each in own) or "None of its harnesses is here.")

    def reportinfo(self) -> tuple[Path, Any, str]:
        return self.path, None, self.name
