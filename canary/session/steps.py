"""From an action to this harness's tool call, with a way to tell that it really ran."""

import json
import os
import re
import shlex
from dataclasses import replace
from difflib import unified_diff
from itertools import groupby
from pathlib import Path

from canary.session import mcp_server
from canary.session.launch import Launch
from canary.session.plan import Action
from canary.session.script import SIDE_REPLY, Step, carries, waiting

# More than any context window, so that the harness compacts before its next request.
_FULL_CONTEXT = 3_000_000
# What a skill or a subagent says in the place of its own text, which can run commands.
STAND_IN_BODY = "These instructions stand in for the real ones during a hook test."
_MOST_LEFT = 20_000  # bytes of a file
_LONGEST_LINE = 80  # of a file, to know it by


def step_for(launch: Launch, action: Action) -> Step | None:
    """None for what is no tool call. It also gives the launch what the call needs."""
    if action.kind == "pause":
        return waiting(2)
    if action.kind == "side-call":
        launch.script.side_step = Step(action.text)
        return None
    if action.kind in ("call", "model-error", "meanwhile"):
        return _move(launch, action)
    if action.kind == "shell" and action.run:
        return touch(launch, f"; {action.text}")
    if action.kind == "shell" and action.content:
        return _printing(launch, action)
    if action.kind == "shell":
        return touch(launch, " no-such-folder/file" if action.fails else "")
    if action.kind in ("read", "write", "edit"):
        return _on_file(launch, action)
    if action.kind == "mcp":
        return _mcp(launch, action)
    if action.kind == "tool":
        return _other_tool(launch, action)
    if action.kind == "subagent":
        launch.use("subagent")
        task = {"prompt": f"Do the subagent's part {os.urandom(4).hex()}."}
        inner = [step for each in action.inner if (step := step_for(launch, each))]
        step = Step("subagent", task, lambda: bool(launch.script.subagent_answered), inner)
        step.tool = action.content or step.tool
        if action.text:
            launch.use("own-subagent")
            step.tool, task["name"] = "own-subagent", action.text
        return step
    if action.kind == "skill":
        launch.use("own-skill")
        step = Step("own-skill", {"name": action.text})
        step.proof = lambda: any(
            carries(request, action.content or STAND_IN_BODY) for request in launch.requests
        )
        return step
    if (action.kind, action.text) == ("start", "compact"):
        launch.use("compaction")
        step = touch(launch)
        step.input_tokens = _FULL_CONTEXT
        step.proof = lambda: any(carries(request, SIDE_REPLY) for request in launch.requests)
        return step
    return None


def with_subagents(launch: Launch, pairs: list[tuple[Action, Step]]) -> list[Step]:
    """The steps of the main agent. It starts one subagent for each run of a subagent's calls."""
    steps = []
    for is_delegated, own in groupby(pairs, lambda pair: pair[0].by_subagent):
        calls = [step for _, step in own]
        if is_delegated and (parent := step_for(launch, Action("subagent"))):
            parent.inner, calls = calls, [parent]
        steps += calls
    return steps


def touch(launch: Launch, then: str = "") -> Step:
    """A shell call that leaves a file."""
    name = f"ran-{next(launch.numbers)}"
    mark = launch.start_folder / name
    if launch.marks_folder:
        mark = launch.marks_folder / f"{name}.mark"  # the person's tree must not look dirty
        name = shlex.quote(str(mark))
    return Step("shell", {"command": f"touch {name}{then}"}, mark.exists)


def _move(launch: Launch, action: Action) -> Step:
    if action.kind == "model-error":
        return Step("shell", error=True)
    if action.kind == "meanwhile":
        launch.keys_due[launch.start_folder / "running"] = action.text
        return Step("shell", {"command": "touch running; sleep 8"}, interrupted=True)
    step = Step(action.text, {"folder": str(launch.start_folder)}, settles=True)

    def times_sent() -> int:
        return sum(action.content in text for text in launch.requests[-1].texts)

    def get_ready() -> None:
        before = times_sent()
        step.proof = lambda: times_sent() > before

    step.get_ready = get_ready
    return step


def _printing(launch: Launch, action: Action) -> Step:
    """From a file, since a command that spelt the text out would put it on the wire by itself."""
    (source := launch.box.tmp / f"output-{next(launch.numbers)}").write_text(f"{action.content}\n")
    then = f"; cat {shlex.quote(str(source))}" + ("; false" if action.fails else "")
    return replace(touch(launch, then), output=action.content)


def _other_tool(launch: Launch, action: Action) -> Step:
    """It leaves no mark. The judge holds its result against the control's."""
    launch.use("other-tools", {"mcp_server": mcp_server.__file__})
    values = {"url": launch.model.url, "folder": str(launch.start_folder)}
    return Step(action.text, values, lambda: True, arguments=json.loads(action.content or "{}"))


def _on_file(launch: Launch, action: Action) -> Step:
    if not (launch.asks or launch.conflicts_with("files")):
        launch.use("files")
    view, named = launch.view, Path(action.text)
    path = view.inside(named) if named.is_absolute() else launch.start_folder / named
    if action.kind != "write" and not view.read(path) and path not in launch.named_files:
        view.put(path, f"unseen_{os.urandom(4).hex()} = 0\n{action.old}\n".encode())
        recipe = launch.harness.launch
        if not (action.kind == "read" and recipe and recipe.reads_no_ignored_file):
            launch.own_files.append(path.name)
    launch.named_files.add(path)
    step = Step("search" if action.by_search else action.kind, settles=True)
    if action.by_search:
        launch.use("other-tools", {"mcp_server": mcp_server.__file__})

    def get_ready() -> None:
        text = view.read(path).decode(errors="replace")
        step.values = _file_values(action, path, text)
        step.values["folder"], step.values["name"] = str(path.parent), path.name
        step.values["path"] = action.path_from(launch.top_folder) or step.values["path"]
        # A file that was written has a new stamp. One that was read is in one more place.
        line = max(map(str.strip, text.splitlines()), key=len, default="")[:_LONGEST_LINE]
        state = (
            (lambda: _times_sent(launch, line))
            if action.kind == "read"
            else lambda: _stamp(view.stored(path))
        )
        before = state()
        step.proof = lambda: state() != before
        step.output = line if action.kind == "read" else ""

    step.get_ready = get_ready
    step.look = lambda: view.read(path)[:_MOST_LEFT].decode(errors="replace")
    return step


def _file_values(action: Action, path: Path, text: str) -> dict[str, str]:
    """For the placeholders of a file tool. A patch takes whole lines."""
    edited = text.replace(action.old, action.content, 1)
    hunk = list(unified_diff(text.splitlines(), edited.splitlines(), lineterm=""))[3:]
    return {
        "path": str(path),
        "old": action.old or action.content.removesuffix("\n"),
        "new": action.content,
        "content": action.content,
        "added_lines": "".join(f"+{line}\n" for line in action.content.splitlines()),
        "changed_lines": "".join(f"{line}\n" for line in hunk),
    }


def text_of(mark: Path) -> str:
    return mark.read_text(errors="replace") if mark.exists() else ""


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.is_file() else None


def _times_sent(launch: Launch, line: str) -> int:
    spellings = "|".join(map(re.escape, (line, json.dumps(line)[1:-1])))
    pattern = re.compile(
        rf"(?:(?<!\w)|(?<=\\n))(?:{spellings})" + (r"(?!\w)" if len(line) < _LONGEST_LINE else "")
    )
    return sum(bool(line and pattern.search(text)) for text in launch.requests[-1].texts)


def _mcp(launch: Launch, action: Action) -> Step:
    server, tool = (action.text or "canary/ping").split("/")
    # A harness's file spells out its calls for the server `canary` and the tool `ping`.
    names = {"canary": server, "ping": tool}
    orders = Path(launch.box.root, f"mcp-{server}")
    mark = launch.box.root / f"mcp-ran-{next(launch.numbers)}"
    with open(f"{orders}.tools", "a") as file:
        print(tool, file=file)
    launch.use("mcp", {"mcp_server": mcp_server.__file__, "mcp_trace": str(orders)}, names)
    step = Step("mcp", proof=mark.exists, names=names, arguments=json.loads(action.content or "{}"))
    step.when_served.append(lambda: orders.write_text(str(mark)))
    step.output, step.look = mcp_server.OUTPUT, lambda: text_of(mark)
    return step
