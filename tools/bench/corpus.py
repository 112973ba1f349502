"""Constructed Claude Code transcripts of a given size, in the form of fixtures/recorded.

python -m tools.bench.corpus FOLDER MEGABYTES FILES
"""

import json
import random
import shutil
import sys
import uuid
from base64 import b64encode
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import orjson

FORM = 2  # raised when the records change, so that a kept corpus is built again
VERSION = "2.1.358"
LOST_TEXT = "lint: 3 warnings in the changed file"
REMINDER = "Run the linter before you finish"
_START = datetime(2026, 1, 1, tzinfo=UTC).timestamp()
_WORDS = (  # noqa: SIM905
    "the a of to in is for and with return self value result error import from class def if else "
    'path file line test assert None True ( ) { } = == -> "name": src/app.py CONFIG Any naïve → \n'
).split(" ")


@dataclass(frozen=True)
class Corpus:
    home: Path  # holds .claude/projects
    files: list[Path]
    runs: dict[str, int]  # by each hook's command

    @property
    def size(self) -> int:
        return sum(file.stat().st_size for file in self.files)


def build(folder: Path, megabytes: int, files: int, *, reminded: bool = False) -> Corpus:
    """The same bytes every time. A corpus that is already in `folder` is used again."""
    home = folder / f"{megabytes}mb-{files}{'-reminded' * reminded}-v{FORM}"
    manifest = home / "runs.json"
    if not manifest.exists():
        shutil.rmtree(home, ignore_errors=True)
        chance = random.Random(0)
        prose = " ".join(chance.choices(_WORDS, k=200_000))
        weights = [chance.lognormvariate(0, 1) for _ in range(files)]
        runs: Counter[str] = Counter()
        for number, weight in enumerate(weights):
            session = (RemindedConversation if reminded else Conversation)(
                chance, prose, number, runs
            )
            session.write(home, int(megabytes * 1e6 * weight / sum(weights)))
        manifest.write_text(json.dumps(runs))
    found = sorted(home.glob(".claude/projects/*/*.jsonl"))
    return Corpus(home, found, json.loads(manifest.read_text()))


class Conversation:
    """Five hooks: two that are delivered, one that is lost, one that refuses, one that is quiet."""

    def __init__(self, chance: random.Random, prose: str, number: int, runs: Counter[str]) -> None:
        self._chance, self._prose, self._runs = chance, prose, runs
        self._id, self._cwd = self._uuid(), f"/projects/app{number % 20}"
        self._time, self._parent = _START + number * 3600, ""
        self._lines: list[bytes] = []

    def write(self, home: Path, size: int) -> None:
        path = home / ".claude/projects" / self._cwd.replace("/", "-") / f"{self._id}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        self._hook("SessionStart", "./hooks/context.sh", self._text(400))
        with path.open("wb") as file:
            while file.tell() < size:
                self._turn()
                file.writelines(self._lines)
                self._lines.clear()

    def _turn(self) -> None:
        self._add(type="user", message={"role": "user", "content": self._text(200)})
        for _ in range(self._chance.randint(1, 12)):
            self._tool_call(self._chance.choice(("Read", "Read", "Bash", "Bash", "Edit")))
        self._answer({"type": "text", "text": self._text(600)})
        self._runs["./hooks/notify.sh"] += 1
        self._add(
            type="system",
            subtype="stop_hook_summary",
            hookCount=1,
            hookInfos=[{"command": "./hooks/notify.sh", "durationMs": 12}],
            hookErrors=[],
            preventedContinuation=False,
        )

    def _tool_call(self, tool: str) -> None:
        call = f"toolu_{self._chance.getrandbits(96):024x}"
        arguments = {"command" if tool == "Bash" else "file_path": self._text(80)}
        self._answer({"type": "tool_use", "id": call, "name": tool, "input": arguments})
        output, refused = self._text(2000), tool == "Bash" and self._chance.random() < 0.02
        if refused:
            self._runs["./hooks/guard.sh"] += 1
            output = "PreToolUse:Bash hook error: [./hooks/guard.sh]: That is not allowed.\n"
        result = {"tool_use_id": call, "type": "tool_result", "content": output}
        self._add(
            type="user",
            message={"role": "user", "content": [result | {"is_error": refused}]},
            toolUseResult={"stdout": output, "stderr": "", "interrupted": False},
        )
        if tool == "Edit":
            self._hook("PostToolUse:Edit", "./hooks/lint.sh", LOST_TEXT, call)
            self._hook("PostToolUse:Edit", "./hooks/types.sh", self._text(150), call, nested=True)

    def _hook(
        self, name: str, command: str, text: str, call: str = "", *, nested: bool = False
    ) -> None:
        self._runs[command] += 1
        event = name.partition(":")[0]
        about = {"hookName": name, "toolUseID": call or self._uuid(), "hookEvent": event}
        reply = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}
        ran = {
            "content": "" if nested else text,
            "stdout": f"{json.dumps(reply) if nested else text}\n",
            "stderr": "",
            "exitCode": 0,
            "command": command,
            "durationMs": self._chance.randint(5, 400),
        }
        self._add(attachment={"type": "hook_success"} | about | ran, type="attachment")
        if nested:
            context = {"type": "hook_additional_context", "content": [text]} | about
            self._add(attachment=context, type="attachment", rendered=[{"content": text}])

    def _answer(self, block: dict[str, Any]) -> None:
        usage = {"input_tokens": 10, "cache_read_input_tokens": 51_200, "output_tokens": 180}
        message = {"id": f"msg_{self._chance.getrandbits(96):024x}", "type": "message"}
        said = {"role": "assistant", "model": "a-model", "usage": usage, "content": [block]}
        if self._chance.random() < 0.5:
            # Base64 has every letter, so no search gets by on one that the prose lacks.
            signature = b64encode(self._chance.randbytes(300)).decode()
            said["content"] = [{"type": "thinking", "thinking": "", "signature": signature}, block]
        self._add(message=message | said, type="assistant")

    def _add(self, **fields: Any) -> None:
        self._time += self._chance.random()
        stamp = datetime.fromtimestamp(self._time, UTC).isoformat(timespec="milliseconds")
        record = {"parentUuid": self._parent or None, "isSidechain": False} | fields
        self._parent = self._uuid()
        record |= {"uuid": self._parent, "timestamp": stamp.replace("+00:00", "Z")}
        record |= {"userType": "external", "entrypoint": "cli", "cwd": self._cwd}
        record |= {"sessionId": self._id, "version": VERSION, "gitBranch": "main"}
        self._lines.append(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))

    def _text(self, typical: int) -> str:
        """Mostly short and now and then very long, as tools' output is."""
        length = min(int(typical * self._chance.lognormvariate(0, 1.1)) + 10, 200_000)
        start = self._chance.randrange(len(self._prose) - length)
        return self._prose[start : start + length].strip()

    def _uuid(self) -> str:
        return str(uuid.UUID(int=self._chance.getrandbits(128), version=4))


class RemindedConversation(Conversation):
    """Short turns. In each, one hook gets REMINDER to the model and another loses it."""

    def _turn(self) -> None:
        self._add(type="user", message={"role": "user", "content": self._text(40)})
        self._hook("UserPromptSubmit", "./hooks/remind.sh", REMINDER, nested=True)
        self._answer({"type": "text", "text": self._text(40)})
        self._hook("Stop", "./hooks/last-word.sh", REMINDER)


if __name__ == "__main__":
    print(build(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])).home)
