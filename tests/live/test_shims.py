"""A real harness that is a Node script, with both it and Node behind constructed shims."""

import shutil

import pytest

from tests.support import report
from tests.test_shims import shim  # noqa: F401

pytestmark = pytest.mark.live


@pytest.mark.parametrize("shim", ["asdf"], indirect=True)
def test_a_probe_runs_the_harness_and_leaves_the_home_alone(shim, real, home):  # noqa: F811
    (installs := home / "installs/usual").mkdir(parents=True)
    for name, path in {"codex": real("codex").path, "node": shutil.which("node")}.items():
        (installs / name).symlink_to(path)
        shim(name)
    before = set(home.rglob("*"))
    status, found = report("probe", "codex", "--event", "SessionStart", "--shape", "nested-context")
    assert (status, found["findings"][0]["verdict"]) == (0, "REACHED")
    assert set(home.rglob("*")) == before
