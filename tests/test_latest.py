"""The merge step of the scheduled workflow, on constructed observations."""

import shutil

import msgspec
import pytest

from canary.core.reasons import Verdict
from canary.registry.knowledge import Knowledge
from canary.registry.lookup import Registry
from canary.registry.observations import Observations, save_observations
from tests.support import ROOT
from tools.latest import merge


@pytest.mark.parametrize("changed", [False, True])
def test_only_a_changed_cell_calls_for_a_pull_request(changed, tmp_path):
    registry, kept = Registry(shipped_only=True), tmp_path / "harnesses"
    shutil.copytree(ROOT / "harnesses/codex", kept / "codex")
    cells = Knowledge(registry.find("codex"), [kept]).channels("0.177.3", "PostToolUse")
    if changed:
        cells[0] = msgspec.structs.replace(cells[0], verdict=Verdict.DID_NOT_REACH)
    save_observations(
        tmp_path / "fresh", Observations(harness="codex", version="9.0.0", cells=cells)
    )
    summary = merge(tmp_path / "fresh", registry, kept)
    assert summary.splitlines()[2:] == (
        ["| Codex | PostToolUse | `nested-context` | 0.177.3: yes | 9.0.0: no |"] * changed
    )
    assert (kept / "codex/observations/9.0.0.json").is_file()
