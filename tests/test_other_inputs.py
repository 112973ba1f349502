"""Constructed config files and payloads in odd forms, and text that must stay text."""

import gzip
import json
import os
import re
import time
from pathlib import Path

import pytest

from canary.cli.main import run
from canary.hook.documents import read_shipped_file
from canary.hook.payload import parse_payload
from canary.hook.state import ProjectState
from tests.doctoring import CLAUDE, examined, faults, hooks, write
from tests.support import ClaudeSession, canary

CONFIG = json.dumps(hooks("./missing.sh"), indent=1).encode()
PAYLOAD = json.dumps({"session_id": "s", "hook_event_name": "Stop"}, indent=1).encode()


def with_field(field):
    return lambda content: b"{" + field + b"," + content[1:]


ACCEPTED = {
    "byte-order mark": lambda content: b"\xef\xbb\xbf" + content,
    "UTF-16": lambda content: content.decode().encode("utf-16"),
    "CRLF": lambda content: content.replace(b"\n", b"\r\n"),
    "blank lines": lambda content: b"\n\n" + content + b"\n\n",
    "invalid UTF-8": with_field(b'"odd":"caf\xe9"'),
    "lone surrogate": with_field(b'"odd":"\\ud83d"'),
    "huge integer": with_field(b'"odd":' + b"9" * 5000),
}
BROKEN = {
    "cut off": lambda content: content[:-9],
    "gzip": gzip.compress,
    "an array": lambda content: b"[" + content + b"]",
    "in a string": lambda content: json.dumps(content.decode()).encode(),
    "deep": with_field(b'"odd":' + b"[" * 100_000 + b"]" * 100_000),
}


@pytest.mark.parametrize("form", ACCEPTED)
def test_a_config_in_a_form_that_the_harness_accepts_reads_as_the_clean_one(form):
    write(CLAUDE, CONFIG)
    clean = faults()
    write(CLAUDE, ACCEPTED[form](CONFIG))
    assert faults() == clean != []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (("\ufeff" + CONFIG.decode()).encode("utf-16-be"), "UTF-16"),
        (BROKEN["cut off"](CONFIG), "end"),
        (BROKEN["an array"](CONFIG), "object"),
        (BROKEN["in a string"](CONFIG), "object"),
        (BROKEN["deep"](CONFIG), "nested"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_config_that_cannot_be_read_names_the_cause(content, cause):
    write(CLAUDE, content)
    details = [each.detail for each in examined()]
    assert any(cause in detail for detail in details), details


@pytest.mark.parametrize("content", [gzip.compress(CONFIG), CONFIG * 200_000], ids=["gzip", "huge"])
def test_a_config_that_may_hold_no_hooks_is_named_and_not_accused(content, capsys):
    write(CLAUDE, content)
    assert "No hook was read from" in printed(capsys, "doctor", "--harness", "claude-code")
    assert faults() == []


@pytest.mark.parametrize("form", [*ACCEPTED, "utf-16-le"])
def test_a_payload_reads_as_the_clean_one(form):
    content = ACCEPTED[form](PAYLOAD) if form in ACCEPTED else PAYLOAD.decode().encode(form)
    assert parse_payload(content).items() >= json.loads(PAYLOAD).items()


@pytest.mark.parametrize("form", BROKEN)
def test_a_payload_that_cannot_be_read_fails_open_and_says_so(form):
    done = canary("emit", stdin=BROKEN[form](PAYLOAD).decode("ascii", "ignore"))
    assert done.returncode == 0
    assert "payload" in done.stderr


HOSTILE = "x\x1b[2J\u202e[bold]<img src=x>|`id`$(touch owned);'\nREACHED forged"


def printed(capsys, *arguments):
    status = run(list(arguments))
    output = "".join(capsys.readouterr())
    assert status < 64, output
    assert not re.search("[\x1b\u202e]|^ *REACHED forged", output, re.MULTILINE), output
    return output


@pytest.fixture(autouse=True)
def own_signals(monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)


@pytest.mark.parametrize("field", ["harness", "version", "event", "shape", "transcript"])
def test_names_from_a_transcript_or_the_state_stay_text(field, project, capsys):
    session = ClaudeSession(version=HOSTILE)
    sentinel = "CANARY-" + "0" * 20
    known = {"harness": "claude-code", "event": "PostToolUse", "shape": "stdout"}
    known |= {"time": time.time(), "sentinel": sentinel, "session": session.name}
    ProjectState(None, str(project)).record(known | {"project": str(project), field: HOSTILE})
    session.logged(sentinel, HOSTILE)
    session.answer()
    path = session.path.rename(project / HOSTILE)
    for more in ([], ["--text", sentinel], ["--harness", "generic"]):
        output = printed(capsys, "check", str(path), *more)
        assert "[bold]" in output
        for command in re.findall(r"canary probe.*", " ".join(output.split(" \n"))):
            assert re.fullmatch(r"[\w .:-]+", command)


@pytest.mark.parametrize("command", ["doctor", "status"])
def test_text_from_a_config_stays_text(command, capsys):
    write(CLAUDE, {"hooks": hooks(HOSTILE, matcher=HOSTILE)["hooks"] | {HOSTILE: []}})
    if command == "status":  # it shows only canary's own lines, with their event and gate
        canary("install", "claude-code", "--scope", "local", "--gate", "GATE")
        local = Path(".claude/settings.local.json")
        write(
            local,
            re.sub(r"GATE|Stop", lambda _: json.dumps(HOSTILE)[1:-1], local.read_text()).encode(),
        )
    output = printed(capsys, command, *["--harness"] * (command == "doctor"), "claude-code")
    assert "[bold]" in output


@pytest.mark.parametrize("form", ["markdown", "html"])
def test_names_from_observations_stay_text_in_the_table(form, home, capsys):
    cell = dict.fromkeys(("scenario", "mode", "event", "shape", "reason", "platform"), HOSTILE)
    cell |= {"verdict": "REACHED", "evidence": "wire", "date": HOSTILE}
    saved = {"format": 1, "harness": "claude-code", "version": f"9.0.0{HOSTILE}"}
    write(
        home / ".config/hook-canary/harnesses/claude-code/observations/9.json",
        saved | {"cells": [cell, cell | {"scenario": "basic"}]},
    )
    output = printed(capsys, "table", "--format", form, "--output", "-")
    assert "touch owned" in output
    assert not re.search(r"(?<!\\)<img", re.sub(r"(``+).*?\1", "", output))


def test_a_kept_harness_file_follows_its_source(project, monkeypatch):
    monkeypatch.setattr("canary.hook.documents._cache_path", lambda _: str(project / "kept"))
    for name in ("one", "two"):
        os.utime(path := write("harness.toml", {"name": name}), (1, 1))
        assert read_shipped_file(str(path)) == read_shipped_file(str(path)) == {"name": name}
    (project / "kept").write_bytes(b"damaged")
    assert read_shipped_file(str(path)) == {"name": "two"}
