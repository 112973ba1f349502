"""From an action to this harness's tool call, with a way to tell that it really ran."""

import os
import shlex
from pathlib import Path

from canary.session import mcp_server
from canary.session.launch import Launch
from canary.session.plan import Action
from canary.session.script import SIDE_REPLY, Step, carries

# More than any context window, so that the harness compacts before its next request.
_FULL_CONTEXT = 3_000_000


def step_for(launch: Launch, action: Action) -> Step | None:
    """None for what is no tool call. It also gives the launch what the call needs."""
    if action.kind == "shell" and action.run:
        return Step("shell", {"command": action.text})
    if action.kind == "shell":
        return touch(launch, " no-such-folder/file" * action.fails)
    if action.kind in ("read", "write", "edit"):
        return _on_file(launch, action)
    if action.kind == "mcp":
        return _mcp(launch, *(action.text or "canary/ping").split("/", 1))
    if action.kind == "subagent":
        launch.use("subagent")
        task = {"prompt": f"Do the subagent's part {os.urandom(4).hex()}."}
        inner = [step for each in action.inner if (step := step_for(launch, each))]
        return Step("subagent", task, lambda: bool(launch.script.subagent_answered), inner)
    if (action.kind, action.text) == ("start", "compact"):
        launch.use("compaction")
        step = touch(launch)
        step.input_tokens = _FULL_CONTEXT
        step.proof = lambda: any(carries(request, SIDE_REPLY) for request in launch.requests)
        return step
    return None


def touch(launch: Launch, then: str = "") -> Step:
    """A shell call that leaves a file."""
    name = f"ran-{next(launch.numbers)}"
    mark = launch.start_folder / name
    if launch.marks_folder:
        mark = launch.marks_folder / name  # the person's tree must not look dirty
        name = shlex.quote(str(mark))
    return Step("shell", {"command": f"touch {name}{then}"}, mark.exists)


def _on_file(launch: Launch, action: Action) -> Step:
    launch.use("files")
    path, view = launch.start_folder / action.text, launch.view
    if action.kind != "write" and not view.read(path):
        view.put(path, f"unseen_{os.urandom(4).hex()} = 0\n{action.old}\n".encode())
        launch.own_files.append(action.text)
    before = view.read(path)
    values = {"path": str(path), "old": action.old or action.content, "new": action.content}
    if action.kind != "read":
        return Step(action.kind, values, lambda: view.read(path) != before)
    unseen = before.decode().split()[0]
    return Step("read", values, lambda: any(carries(each, unseen) for each in launch.requests))


def _mcp(launch: Launch, server: str, tool: str) -> Step:
    # A harness's file spells out its calls for the server `canary` and the tool `ping`.
    names = {"canary": server, "ping": tool}
    orders = Path(launch.box.root, f"mcp-{server}")
    mark = launch.box.root / f"mcp-ran-{next(launch.numbers)}"
    Path(f"{orders}.tool").write_text(tool)
    launch.use("mcp", {"mcp_server": mcp_server.__file__, "mcp_trace": str(orders)}, names)
    step = Step("mcp", proof=mark.exists, names=names)
    step.when_served.append(lambda: orders.write_text(str(mark)))
    return step
