"""No test sees the real home, the real PATH or a harness that the project did not fetch."""

import os
import pickle
import shutil
import sys
from pathlib import Path

import pytest

from canary.registry.lookup import Registry
from canary.session.releases import cache_folder
from tests.support import executable

# Read before any test moves HOME.
FETCHED = cache_folder()
JQ = shutil.which("jq")
IN_CI = os.environ.get("CI") == "true"
ALLOWED_PROGRAMS = """
    awk basename bash bwrap cat chmod cp cut date dirname echo env false find git grep head id ln ls
    mkdir mktemp mv node printenv printf ps readlink rm sed seq setsid sh sleep sort tail tee test
    touch tr timeout stat true uname wc which xargs yes
"""


@pytest.fixture(scope="session")
def plain_path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bin")
    for name in ALLOWED_PROGRAMS.split():
        if found := shutil.which(name):
            (folder / name).symlink_to(found)
    (folder / "python3").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    (folder / "python3").chmod(0o755)
    (folder / "canary").symlink_to(Path(sys.executable).with_name("canary"))
    return folder


@pytest.fixture(autouse=True)
def home(tmp_path, plain_path, monkeypatch):
    for name in list(os.environ):
        if not name.startswith("PYTEST"):
            monkeypatch.delenv(name)
    for name in ("home", "project", "bin", "tmp", "system"):
        (tmp_path / name).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{plain_path}")
    monkeypatch.setenv("CANARY_SYSTEM_ROOT", str(tmp_path / "system"))
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "home"


@pytest.fixture
def hook_tools(tmp_path):
    """Puts what most people's hooks need on PATH."""
    if not JQ:
        (pytest.fail if IN_CI else pytest.skip)("MISSING jq.")
    (tmp_path / "bin/jq").symlink_to(JQ)
    (tmp_path / "bin/python").symlink_to(os.path.realpath(sys.executable))


@pytest.fixture
def project(tmp_path):
    return tmp_path / "project"


@pytest.fixture(scope="session")
def replayed(tmp_path_factory):
    """`compare_recorded`, done once for each recording in a run, whichever worker asks first."""
    from tools.agreement import compare_recorded

    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own

    def compare(launch):
        kept = shared / "replayed" / "-".join(launch.parts[-3:])
        if not kept.exists():
            kept.parent.mkdir(exist_ok=True)
            (draft := own / "draft").write_bytes(pickle.dumps(compare_recorded(launch)))
            draft.replace(kept)
        return pickle.loads(kept.read_bytes())

    return compare


@pytest.fixture
def real(home, monkeypatch):
    """real("codex") is the fetched program. It also makes `codex@pinned` work without a network."""
    from canary.session.programs import resolve, targets

    def program(name, release="pinned"):
        harness = Registry(shipped_only=True).find(name)
        version = harness.package.pinned if release == "pinned" else release
        if not (FETCHED / harness.id / version).is_dir():
            message = f"MISSING HARNESS {harness.id}@{version}. `make test` fetches it."
            (pytest.fail if IN_CI else pytest.skip)(message)
        monkeypatch.setenv("CANARY_CACHE", str(FETCHED.parent))
        return resolve(targets([f"{harness.id}@{version}"], Registry())[0])

    return program


@pytest.fixture
def installed(real, tmp_path):
    """installed("codex") puts the fetched program on PATH."""

    def install(name, release="pinned"):
        program = real(name, release)
        (tmp_path / "bin" / program.harness.programs[0]).symlink_to(program.path)
        return program

    return install


@pytest.fixture
def sandbox(request, tmp_path):
    """Makes this kind of sandbox the best that `verify` can find, and gives its flags."""
    kind, bwrap = getattr(request, "param", "overlay"), shutil.which("bwrap")
    if kind == "none":
        return ["--no-sandbox"]
    if sys.platform == "darwin" and kind != "seatbelt":
        pytest.skip(f"This system has no {kind} sandbox.")
    if kind in ("overlay", "bound-copy") and not bwrap:
        (pytest.fail if IN_CI else pytest.skip)("MISSING bubblewrap.")
    if kind == "bound-copy":  # constructed: the real program, refusing as it did before 0.11
        refusal = 'case "$*" in *--overlay-src*) echo Unknown option >&2; exit 1;; esac'
        executable(tmp_path / "bin/bwrap", f'#!/bin/sh\n{refusal}\nexec {bwrap} "$@"\n')
    if kind == "landlock":  # constructed: as on Ubuntu 24.04
        refusal = "echo bwrap: setting up uid map: Permission denied >&2; exit 1"
        executable(tmp_path / "bin/bwrap", f"#!/bin/sh\n{refusal}\n")
    return []
