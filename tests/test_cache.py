"""Fetching and the cache, with a constructed npm."""

import json
import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest

from canary.registry.lookup import Registry
from canary.session.releases import fetch
from tests.fake_npm import install_npm
from tests.support import canary, executable, report

PROBE = ("probe", "claude@1.0.0", "--event", "Stop", "--shape", "stdout")


@pytest.fixture(autouse=True)
def cache(home, tmp_path, monkeypatch):
    monkeypatch.setenv("CANARY_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    return tmp_path / "cache"


def fetched(version="1.0.0"):
    return fetch(Registry().find("claude"), version)[1]


def kinds(action="list"):
    done = canary("cache", action, "--json")
    assert done.returncode == 0
    return [entry["kind"] for entry in json.loads(done.stdout)["entries"]]


@contextmanager
def fetch_under_way(tmp_path):
    pid = tmp_path / "npm.pid"
    hang = f"echo $$ > {pid}.part; mv {pid}.part {pid}; exec sleep 60"
    install_npm(tmp_path / "bin", ["1.0.0"], hang)

    def hear_interrupts():
        signal.signal(signal.SIGINT, signal.default_int_handler)

    settings = {"preexec_fn": hear_interrupts, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(["canary", *PROBE], **settings) as probe:
        while not pid.exists() and probe.poll() is None:
            time.sleep(0.02)
        try:
            yield probe
        finally:
            probe.kill()
            if probe.wait() == -signal.SIGKILL:  # it had no chance to end its npm
                with suppress(ProcessLookupError):
                    os.kill(int(pid.read_text()), signal.SIGKILL)


@pytest.mark.parametrize(
    ("versions", "midway", "reason", "message"),
    [
        (None, "", "no-npm", "npm is not on PATH"),
        (["2.0.0"], "", "no-such-version", "npm has no @anthropic-ai/claude-code@1.0.0"),
        (["1.0.0"], "echo ENOSPC >&2; exit 1", "fetch-failed", "ENOSPC"),
        (["1.0.0"], 'rm "$2/node_modules/.bin/claude"', "fetch-failed", "has no program"),
    ],
)
def test_a_failed_fetch_says_why_and_leaves_nothing(
    versions, midway, reason, message, cache, tmp_path
):
    if versions:
        install_npm(tmp_path / "bin", versions, midway)
    status, found = report(*PROBE)
    assert (status, found["findings"][0]["reason"]) == (3, reason)
    assert message in found["findings"][0]["detail"]
    assert list(cache.glob("harnesses/*")) == []


def test_an_interrupted_fetch_leaves_nothing(cache, tmp_path):
    with fetch_under_way(tmp_path) as probe:
        probe.send_signal(signal.SIGINT)
        assert "Interrupted." in probe.communicate(timeout=30)[1]
        assert probe.returncode == 130
    assert list(cache.glob("harnesses/*")) == []


def test_a_running_fetch_is_spared_and_a_killed_one_leaves_no_release(cache, tmp_path):
    with fetch_under_way(tmp_path):
        assert kinds("clear") == []
        assert kinds() == ["in-use"]
    assert kinds() == ["leftover"]
    assert not (cache / "harnesses/claude-code").exists()
    install_npm(tmp_path / "bin", ["1.0.0"])
    assert fetched().is_file()
    assert kinds("clear") == ["leftover", "release"]
    assert list(cache.glob("harnesses/*")) == []


def test_fetching_writes_only_in_the_cache(cache, tmp_path):
    install_npm(tmp_path / "bin", ["1.0.0"])
    before = set(tmp_path.rglob("*"))
    assert fetched("latest").is_relative_to(cache / "harnesses/claude-code/1.0.0")
    assert [new for new in set(tmp_path.rglob("*")) - before if not new.is_relative_to(cache)] == []


def test_list_gives_releases_in_order_with_sizes(tmp_path):
    assert "keeps nothing" in canary("cache", "list").stdout
    grow = "head -c 2000000 /dev/zero > $2/big"
    install_npm(tmp_path / "bin", ["1.0.9", "1.0.10"], grow)
    fetched("1.0.10"), fetched("1.0.9")
    lines = [line.split() for line in canary("cache", "list").stdout.splitlines()]
    assert lines[:2] == [["2.0", "MB", "claude-code@1.0.9"], ["2.0", "MB", "claude-code@1.0.10"]]
    assert lines[2][:2] == ["4.0", "MB"]


def test_clear_spares_everything_of_the_persons(cache, tmp_path):
    install_npm(tmp_path / "bin", ["1.0.0"])
    for name in (
        "notes.txt",
        "hook-facts-notes",
        "harnesses/claude-code/harness.toml",
        "harnesses/claude-code/3.0.0/node_modules/mine",
        "harnesses/.fetching-notes/mine",
    ):
        executable(cache / name, "mine")
    outside = executable(tmp_path / "elsewhere/1.0.0/.hook-canary-release", "")
    (cache / "harnesses/linked").symlink_to(outside.parents[1])
    before = set(tmp_path.rglob("*"))
    (fetched().parent / "link").symlink_to(outside.parent)
    canary("emit", "--state", tmp_path / "state")
    assert kinds("clear") == ["release", "hook-facts"]
    after = {path for path in tmp_path.rglob("*") if not path.is_relative_to(tmp_path / "state")}
    assert after == before


def test_clear_knows_every_file_that_a_hook_writes(cache):
    for harness in ("codex", "claude-code"):
        canary("say", "--harness", harness, "--event", "PostToolUse", "hello")
    written = sorted(cache.iterdir())
    for file in written:  # constructed: the drafts of hooks that were killed
        executable(file.with_name(f"{file.name}.0a1b2c3d"), "")
    assert len(written) >= 3 and kinds() == ["hook-facts"] * 2 * len(written)
    kinds("clear")
    assert list(cache.iterdir()) == []
