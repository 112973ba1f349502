"""Harnesses behind version managers. The managers are constructed, with the real ones' layouts."""

import pytest

from canary.base.errors import Unavailable
from canary.registry.lookup import Registry
from canary.session.programs import resolve, targets
from tests.support import executable

# Like a real one, it finds nothing in another home. A folder chooses its release in .release.
MANAGER = """#!/bin/sh
case ${0##*/} in mise | volta | asdf) verb=$1 name=$2; shift 2;; *) verb=exec name=${0##*/};; esac
program=$(cat .release 2>/dev/null || echo "$HOME/installs/usual")/$name
[ -e "$program" ] || { echo "No version is set for $name" >&2; exit 1; }
[ "$verb" = which ] && echo "$program" || exec "$program" "$@"
"""


@pytest.fixture(params=["mise", "volta", "asdf"])
def shim(request, home, tmp_path, monkeypatch):
    """shim("codex") puts a shim of that name on PATH."""
    manager, shims = request.param, home / "shims"
    target = executable(tmp_path / "bin" / manager, MANAGER)
    if manager == "volta":
        target = executable(tmp_path / "bin/volta-shim", MANAGER)
    shims.mkdir()
    monkeypatch.setenv("PATH", str(shims), prepend=":")

    def add(name):
        if manager == "asdf":
            executable(shims / name, f'#!/usr/bin/env bash\nexec asdf exec "{name}" "$@"\n')
        else:
            (shims / name).symlink_to(target)

    return add


def stating(version, folder):
    return executable(folder / "codex", f'#!/bin/sh\ntouch "$HOME/landed"\necho {version}\n')


def resolved():
    return resolve(targets(["codex"], Registry())[0])


def test_the_program_behind_a_shim_runs_outside_the_real_home(shim, home):
    shim("codex")
    real = stating("1.2.3", home / "installs/usual")
    before = set(home.rglob("*"))
    program = resolved()
    assert (program.path, program.version) == (real, "1.2.3")
    assert set(home.rglob("*")) == before


@pytest.mark.parametrize("text", ["#!/usr/bin/env node\n", '#!/bin/sh\nexec node "$0"\n'])
def test_an_interpreter_behind_a_shim_is_found(text, shim, home, tmp_path):
    shim("node")
    executable(home / "installs/usual/node", "#!/bin/sh\necho 4.5.6\n")
    executable(tmp_path / "bin/codex", text)
    assert resolved().version == "4.5.6"


@pytest.mark.parametrize(("place", "version"), [("home", "2.0.0"), ("project", "1.0.0")])
def test_a_project_may_choose_a_release_but_not_bring_one(place, version, shim, home, project):
    shim("codex")
    stating("1.0.0", home / "installs/usual")
    chosen = stating("2.0.0", home.parent / place / "other")
    (project / ".release").write_text(str(chosen.parent))
    assert resolved().version == version


def test_a_shim_with_nothing_behind_it_gives_the_managers_words(shim):
    shim("codex")
    with pytest.raises(Unavailable, match="No version is set for codex"):
        resolved()
