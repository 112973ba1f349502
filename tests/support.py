"""Running canary as a person does, and constructed transcripts in Claude Code's form."""

import json
import os
import re
import subprocess
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from canary.registry.lookup import Registry
from tests.forking import can_fork, run_forked

ROOT = Path(__file__).parents[1]
SENTINEL = re.compile(r"CANARY-[0-9a-f]{16,}")
LAUNCHABLE = [each.id for each in Registry(shipped_only=True).harnesses if each.launch]


def canary(*arguments, stdin="", env=None, cwd=None, timeout=300, fresh=False):
    """Runs in a fork that has the modules loaded. `fresh` asks for the executable itself."""
    words, env = [str(word) for word in arguments], os.environ | (env or {})
    env = {name: os.fspath(value) for name, value in env.items()}
    text = stdin if isinstance(stdin, str) else json.dumps(stdin)
    if not fresh and can_fork(env):
        return run_forked(words, text, env, cwd, timeout)
    settings = {"input": text, "env": env, "cwd": cwd, "timeout": timeout}
    return subprocess.run(["canary", *words], capture_output=True, text=True, **settings)


def report(*arguments, **settings):
    """The exit status and the JSON report."""
    done = canary(arguments[0], "--json", *arguments[1:], **settings)
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)


def outcome(*arguments, **settings):
    """The exit status and the reason of the only finding."""
    status, found = report(*arguments, **settings)
    (finding,) = found["findings"]
    return status, finding["reason"]


def write_lines(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def executable(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


class ClaudeSession:
    """Constructed, after the recordings in fixtures/recorded."""

    def __init__(self, name="session-1", version="2.1.358", age=0):
        self.name, self.version, self.age = name, version, age
        self.path = Path.home() / ".claude/projects/-project" / f"{name}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.user("Hello")

    def payload(self, event, **more):
        known = {"session_id": self.name, "transcript_path": str(self.path), "cwd": os.getcwd()}
        return known | {"hook_event_name": event} | more

    def emit(self, event="PostToolUse", shape="stdout", **more):
        done = canary("emit", "--shape", shape, stdin=self.payload(event, **more))
        return SENTINEL.search(done.stdout + done.stderr)[0]

    def add(self, **record):
        moment = time.time() - self.age
        common = {"sessionId": self.name, "version": self.version, "uuid": os.urandom(4).hex()}
        common |= {"isSidechain": False, "userType": "external", "cwd": os.getcwd()}
        common["timestamp"] = datetime.fromtimestamp(moment, UTC).isoformat()
        with self.path.open("a") as file:
            file.write(json.dumps(common | record) + "\n")
        os.utime(self.path, (moment, moment))

    def user(self, content, **more):
        self.add(type="user", message={"role": "user", "content": content}, **more)

    def tool_result(self, text):
        self.user([{"type": "tool_result", "content": text}])

    def answer(self, text="Done."):
        content = [{"type": "text", "text": text}]
        self.add(type="assistant", message={"id": os.urandom(4).hex(), "content": content})

    def hook(self, kind, event="PostToolUse", **fields):
        self.add(type="attachment", attachment={"type": kind, "hookEvent": event} | fields)

    def logged(self, text, event="PostToolUse"):
        self.hook("hook_success", event, content=text, stdout=text)

    def delivered(self, text, event="PostToolUse"):
        self.hook("hook_additional_context", event, content=[text])


def thorough(*values, unless=False):
    """A parameter that is left to `make test-thorough`."""
    return pytest.param(*values, marks=() if unless else pytest.mark.thorough)
