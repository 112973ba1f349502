"""`canary check` on one very long session, against grep and against audit."""

import shutil
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import orjson

from canary.hook.emit import mint
from canary.hook.state import ProjectState
from tools.bench import corpus
from tools.bench.setting import Setting
from tools.bench.timing import Command, Result, growth, side_by_side


def check(setting: Setting) -> Iterator[Result]:
    large, small = _Session(setting, 1000), _Session(setting, 100)
    ours, grep, crowded, smaller = side_by_side(
        large.check(1),
        Command(["grep", "-cF", large.sentinel, large.path], prints="1"),
        large.check(20),
        small.check(1),
        rounds=7,
    )
    yield Result("`check` on 1 GB", "`grep -cF`", ours, grep, 2, megabytes=100)
    yield Result("The same, 20 sentinels", "`grep -cF` for one", crowded, grep, 2, megabytes=100)
    yield growth("`check`", ours, smaller)


def text(setting: Setting) -> Iterator[Result]:
    def session(megabytes: int) -> Path:
        return corpus.build(setting.corpora, megabytes, 1, reminded=True).files[0]

    def traced(megabytes: int) -> Command:
        words: list[str | Path] = ["canary", "check", "--text", corpus.REMINDER, session(megabytes)]
        return Command(words, 1, "DID NOT REACH  Stop", cwd=setting.scratch)

    audited = Command(["canary", "audit", session(200)], 1, "last-word.sh", cwd=setting.scratch)
    ours, theirs = side_by_side(traced(200), audited, rounds=3)
    yield Result("`check --text` on 200 MB", "`audit` on that file", ours, theirs, 1, megabytes=100)
    # Both are large enough to be shared among the cores.
    large, small = side_by_side(traced(400), traced(40), rounds=3)
    yield growth("`check --text`", large, small, ("40 MB", "400 MB"))


class _Session:
    """The worst case: the sentinel is at the very end, and it was lost."""

    def __init__(self, setting: Setting, megabytes: int) -> None:
        (original,) = corpus.build(setting.corpora, megabytes, 1).files
        self._project = setting.project(f"check-{megabytes}")
        self.path = Path(shutil.copyfile(original, self._project / "session.jsonl"))
        self.sentinel = mint()
        with self.path.open("r+b") as file:
            file.seek(-(1 << 20), 2)
            tail = [orjson.loads(line) for line in file.read().splitlines()[:0:-1]]
            lost = next(r for r in tail if corpus.LOST_TEXT in r.get("attachment", {}).values())
            lost["attachment"] |= {"content": self.sentinel, "stdout": self.sentinel}
            answer = next(record for record in tail if record["type"] == "assistant")
            answer["message"]["id"] = "msg_last"
            file.writelines(orjson.dumps(record) + b"\n" for record in (lost, answer))
        self._run = {"harness": "claude-code", "event": "PostToolUse", "shape": "stdout"}
        self._run |= {"session": lost["sessionId"], "project": str(self._project)}
        self._time = datetime.fromisoformat(lost["timestamp"]).timestamp() - 60

    def check(self, sentinels: int) -> Command:
        state = self._project / f"state-{sentinels}"
        for sentinel in [self.sentinel, *(mint() for _ in range(sentinels - 1))]:
            fields: dict[str, object] = {**self._run, "time": self._time, "sentinel": sentinel}
            ProjectState(str(state), str(self._project)).record(fields)
        words: list[str | Path] = ["canary", "check", "--state", state, self.path]
        return Command(words, 1, "It went to the log", cwd=self._project)
