"""Which of the programs that npm lays out becomes the release. npm is constructed."""

import json

import pytest

from canary.base.errors import Unavailable
from canary.registry.lookup import Registry
from canary.session import releases
from canary.session.cache import cache_folder
from tests.support import executable

WORKS = "#!/bin/sh\necho 1.0.0\n"
OTHER_LIBC = "#!/lib/no-such-loader\n"
PLACEHOLDER = "echo native binary not installed >&2; exit 1\n"
CLAUDE = "@anthropic-ai/claude-code"


@pytest.fixture
def fetch(tmp_path):
    def laid_out(harness, files):
        for name, text in files.items():
            executable(tmp_path / "modules" / name, text)
        copy = f'cp -r "{tmp_path}/modules" "$2/node_modules"'
        script = f'#!/bin/sh\nwhile [ "$1" != --prefix ]; do shift; done\n{copy}\n'
        executable(tmp_path / "bin/npm", script)
        return releases.fetch(Registry().find(harness), "1.0.0")[1]

    return laid_out


@pytest.mark.parametrize(
    ("harness", "program"),
    [
        ("claude-code", f"{CLAUDE}-linux-x64-musl/claude"),
        ("claude-code", f"{CLAUDE}-darwin-arm64/claude"),
        ("copilot-cli", "@github/copilot-linuxmusl-x64/copilot"),
        ("opencode", "opencode-linux-arm64-musl/bin/opencode"),
    ],
)
def test_the_package_that_npm_chose_is_the_release(harness, program, fetch):
    assert fetch(harness, {program: WORKS, ".bin/claude": PLACEHOLDER}).match(program)


@pytest.mark.parametrize(
    ("plain", "chosen"),
    [(WORKS, "x64"), (OTHER_LIBC, "x64-musl"), ("#!/bin/sh\nkill -ILL $$\n", "x64-musl")],
)
def test_of_several_builds_the_first_that_runs_is_kept(plain, chosen, fetch):
    files = {f"{CLAUDE}-linux-x64/claude": plain, f"{CLAUDE}-linux-x64-musl/claude": WORKS}
    path = fetch("claude-code", files)
    assert path.parent.name == f"claude-code-linux-{chosen}"
    assert fetch("claude-code", {}) == path


@pytest.mark.parametrize(
    "files",
    [
        {".bin/claude": PLACEHOLDER},
        {".bin/claude": "#!/bin/sh\nexit 126\n"},
        {".bin/claude": f"#!/bin/sh\n{PLACEHOLDER}", f"{CLAUDE}-linux-x64/claude": OTHER_LIBC},
        {
            ".bin/claude": f"#!/bin/sh\n{PLACEHOLDER}",
            f"{CLAUDE}/package.json": json.dumps({"optionalDependencies": {"absent": "1"}}),
        },
    ],
)
def test_a_placeholder_is_never_cached(files, fetch):
    with pytest.raises(Unavailable, match="has no program for this system"):
        fetch("claude-code", files)
    assert list(cache_folder().iterdir()) == []
