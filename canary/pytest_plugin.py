"""Collects a project's cases as pytest items. pytest_hook_canary loads this when it is asked to."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from canary import api
from canary.base.errors import CanaryError
from canary.core.findings import Finding
from canary.hook.folders import project_root
from canary.registry.lookup import Registry
from canary.report.cases import release_of, result_of
from canary.report.junit import in_words
from canary.scenarios.reading_cases import read_cases


@dataclass(frozen=True, eq=False)
class CasesPlugin:
    file_name: str
    everywhere: bool  # Otherwise only the files that the run names are collected.
    harnesses: list[str]
    assume_trusted: bool
    online: bool

    def pytest_configure(self, config: pytest.Config) -> None:
        """The file lies at the top of the project, which `testpaths` may leave out."""
        if self.everywhere and not (config.option.help or config.option.file_or_dir):
            if not (path := Path(project_root(str(config.rootpath)), self.file_name)).is_file():
                raise pytest.UsageError(f"--canary needs {path}, which is not there.")
            config.args.append(str(path))

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.File | None:
        if file_path.name.endswith(self.file_name) and (
            self.everywhere or parent.session.isinitpath(file_path)
        ):
            return CasesFile.from_parent(parent, path=file_path, plugin=self)
        return None


class CasesFile(pytest.File):
    def __init__(self, *, plugin: CasesPlugin, **settings: Any) -> None:
        super().__init__(**settings)
        self._plugin = plugin
        self._root = Path(project_root(str(self.path.parent)))

    def collect(self) -> Iterator[pytest.Item]:
        try:
            cases = read_cases(self._root, [self.path], Registry())
        except CanaryError as error:
            raise self.CollectError(str(error)) from error
        for name in dict.fromkeys(case.name for case in cases):
            yield CaseItem.from_parent(self, name=name)

    @cached_property
    def findings(self) -> list[Finding]:
        """The selected cases are played at once, which is far quicker than one by one."""
        chosen = {item.name for item in self.session.items if item.parent is self}
        return api.test(
            self._plugin.harnesses,
            project=self._root,
            cases=[self.path],
            select=chosen.__contains__,
            assume_trusted=self._plugin.assume_trusted,
            offline=not self._plugin.online,
        ).findings


class CaseItem(pytest.Item):
    def runtest(self) -> None:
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
