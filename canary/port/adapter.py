"""Runs a hook that was written for one harness inside another. `canary port` wrote this file.

    python3 adapter.py HARNESS HOOK

HARNESS.json, in this folder, has each hook's command and the forms of both harnesses. The adapter
gives the command the payload and the variables that it was written for, and turns its answer into
the form that HARNESS obeys. It needs Python 3.8 or later, and no package.

If the adapter fails, it prints nothing and the line that started it decides: a guard refuses, and
any other hook stays silent. To change a hook, edit the original and run `canary port` again.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    Json = dict[str, Any]
    Run = subprocess.CompletedProcess[bytes]

HERE = os.path.dirname(os.path.abspath(__file__))
FIELDS = ("command", "path", "content", "old", "new", "prompt", "agent")  # of a tool's input
ON_PURPOSE = 100  # added to an exit status, so that the line can tell it from a failure


def main(harness: str, name: str) -> int:
    with open(os.path.join(HERE, f"{harness}.json"), encoding="utf-8-sig") as file:
        port = json.load(file)
    hook, sent = port["hooks"][name], json.loads(sys.stdin.buffer.read())
    event = port["events"][hook["event"]]
    facts = {fact: first(sent, keys) for fact, keys in port["facts"].items()}
    facts["cause"] = event.get("causes", {}).get(facts["cause"], facts["cause"])
    facts["continuing"] = bool(facts["continuing"])
    if isinstance(facts["prompt"], list):
        facts["prompt"] = "\n".join(part.get("text", "") for part in facts["prompt"])
    is_false_alarm = any(sent.get(key) in each for key, each in event.get("skipped", {}).items())
    if is_false_alarm or facts["cause"] not in hook.get("causes", [facts["cause"]]):
        return 0

    calls = list(calls_in(port, hook, event, facts)) if "results" in event else [{}]
    said: dict[str, list[Any]] = {}
    deadline = time.monotonic() + hook["seconds"]
    for call in calls:
        payload = fill(event["payload"], {**facts, **call})
        payload.update({key: sent[key] for key in event["passed"] if key in sent})
        try:
            done = run(port, hook, payload, facts["cwd"], deadline - time.monotonic())
        except subprocess.TimeoutExpired:
            if len(calls) > 1 or hook.get("fails_closed"):
                raise  # otherwise a long patch would get past a guard
            break
        for intent, value in meaning(hook, event, done):
            if intent == "rewrite":
                value = new_input(port["tools"].get(call.get("kind")), call, value, facts["input"])
            said.setdefault(intent, []).append(value)
    return answer(event["writes"], said)


def calls_in(port: Json, hook: Json, event: Json, facts: Json) -> Iterator[Json]:
    """Yields each tool call that the hook's matcher would let through, in the hook's own terms."""
    name, given, result = facts["tool"], facts["input"], facts["result"]
    if isinstance(given, str) and given.startswith("{"):
        given = json.loads(given)
    tools, wanted = port["tools"], hook.get("tools")
    if name in port["patch_tools"]:
        found, given = files_in(given, is_applied=event["is_after"]), {}
    elif kinds := [kind for kind, tool in tools.items() if name in tool["called"]]:
        fields = tools[kinds[0]]["sent"]
        found = [(kinds[0], {fields[key]: given[key] for key in fields if key in given})]
        given = {key: value for key, value in given.items() if key not in fields}
    else:
        names = mcp_names(port["mcp"], name)
        matching = [each for each in names if "mcp" in hook and re.search(hook["mcp"], each)]
        if names and "wrapper" in port["mcp"]:
            given = given.get(port["mcp"]["wrapper"], given)
        if matching or wanted is None:
            yield {"tool": [*matching, *names, name][0], "input": given, "result": result}
        return
    output = first(result, port["facts"]["output"]) if isinstance(result, dict) else result
    for kind, values in (each for each in found if wanted is None or each[0] in wanted):
        values = {**dict.fromkeys(FIELDS, ""), **values}
        values["path"] = os.path.abspath(os.path.join(facts["cwd"], values["path"]))
        values["output"] = output if isinstance(output, str) else json.dumps(output)
        for lines, sign, text in (("removed", "-", "old"), ("added", "+", "new")):
            text = values["content" if kind == "write" else text]
            values[lines] = "".join(f"{sign}{line}\n" for line in text.splitlines())
        yield {
            "kind": kind,
            "tool": tools[kind]["name"],
            "input": {**fill(tools[kind]["input"], values), **given},
            "result": fill(event["results"].get(kind, "{output}"), values),
        }


def files_in(given: Any, *, is_applied: bool) -> list[tuple[str, Json]]:
    """Returns a patch as one write or edit for each file."""
    heading = re.compile(r"(?m)^[ \t]*\*\*\* (Add|Update|Delete) File: (.*?)[ \t\r]*$")
    texts = given.values() if isinstance(given, dict) else [given]
    _, *parts = heading.split(next(t for t in texts if isinstance(t, str) and heading.search(t)))
    found: list[tuple[str, Json]] = []
    while parts:
        change, path, body, *parts = parts
        lines = body.replace("\r\n", "\n").split("\n")
        old, new = ("\n".join(n[1:] for n in lines if n[:1] in (sign, " ")) for sign in "-+")
        moved = re.search(r"(?m)^[ \t]*\*\*\* Move to: (.*?)[ \t\r]*$", body)
        if change == "Add":
            found.append(("write", {"path": path, "content": new + "\n"}))
        elif not (is_applied and (moved or change == "Delete")):  # by then, the file is gone
            found.append(("edit", {"path": path, "old": old, "new": new}))
        if moved:
            found.append(("write", {"path": moved[1], "content": new + "\n"}))
    return found


def mcp_names(forms: Json, name: str) -> list[str]:
    """Returns what the hook would call an MCP tool, for each way to split the harness's name."""
    prefix, joint, _ = re.split(r"\{\w+\}", forms["called"])
    parts = name[len(prefix) :].split(joint) if name.startswith(prefix) else []
    splits = ((joint.join(parts[:n]), joint.join(parts[n:])) for n in range(1, len(parts)))
    return [forms["name"].format(server=server, tool=tool) for server, tool in splits]


def run(port: Json, hook: Json, payload: Json, cwd: str, seconds: float) -> Run:
    places = {}
    for name, place in port["places"].items():
        folder = os.path.join(HERE, os.path.expanduser(place["path"])) if "path" in place else cwd
        places[name] = first(dict(os.environ), place.get("from", [])) or os.path.abspath(folder)
    if "data" in places:
        os.makedirs(places["data"], exist_ok=True)
    env = {name: value for name, value in os.environ.items() if name not in port["hidden"]}
    env.update(fill(port["variables"], {**places, "session": first(payload, ["session_id"])}))
    env.update(hook.get("variables", {}))
    command = [os.environ.get("SHELL", "sh") if w == "$SHELL" else w for w in hook["command"]]
    for name, value in fill(hook.get("placeholders", {}), places).items():
        command = [word.replace("${" + name + "}", value) for word in command]
    text = json.dumps(payload, separators=(",", ":"), ensure_ascii=False)
    return subprocess.run(
        command,
        input=text.encode(errors="replace"),
        capture_output=True,
        cwd=fill(hook["folder"], places),
        env=env,
        timeout=seconds,
    )


def meaning(hook: Json, event: Json, done: Run) -> Iterator[tuple[str, Any]]:
    """Yields what the hook's own harness would make of its output."""
    stdout, stderr = (each.decode(errors="replace").strip() for each in (done.stdout, done.stderr))
    try:
        printed = json.loads(re.sub(f"(?m)^{event.get('noise', '')}$", "", stdout))
    except ValueError:
        printed = None
    status = done.returncode if done.returncode >= 0 else 128 - done.returncode
    lowest, highest = hook.get("refusing", (1, 0))
    streams = {"stdout": "" if isinstance(printed, dict) else stdout, "stderr": stderr}
    if lowest <= status <= highest:
        yield "refuse", stderr
    elif text := streams.get(event["plain"].get(str(status))):
        yield "inform", text
    else:
        yield "log", stderr
    for intent, templates in event["reads"].items():
        stops = intent in ("refuse", "halt")
        if hook.get("in_background") if stops else status:
            continue
        for values in (captured(each, printed) for each in templates):
            if values is not None and (any(values.values()) or stops or intent == "approve"):
                yield intent, next(iter(values.values()), "")


def new_input(tool: Json | None, call: Json, new: Json, original: Any) -> Json | None:
    """Returns the hook's new input in the harness's terms, or None where it has no such form."""
    if tool is None:
        return new
    values = captured(tool["input"], {**call["input"], **new}) or {}
    fields = tool["sent"]
    if not (fields and isinstance(original, dict) and original.keys() >= fields.keys()):
        return None
    if not values.keys() >= set(fields.values()):
        return None
    kept = {key: new.get(key, value) for key, value in original.items()}
    return {**kept, **{key: values[field] for key, field in fields.items()}}


def answer(writes: Json, said: dict[str, list[Any]]) -> int:
    """Prints the strongest thing that any run said, so that a refusal never becomes a note."""

    def text_of(*intents: str) -> str:
        texts = (str(text) for intent in intents for text in said.get(intent, ()) if text)
        return "\n".join(dict.fromkeys(texts))

    if "rewrite" in said and not (said["rewrite"][-1] and "rewrite" in writes):
        said.setdefault("refuse", []).append("A hook must change this call, and cannot here.")
    intent = next((each for each in ("halt", "refuse", "inform") if each in said), "")
    shape, text = writes.get(intent, {}), text_of("halt", "refuse", "inform") or "A hook said no."
    printed = fill(shape.get("json", {}), {"text": text})
    values = {"text": text_of("person"), "input": said.get("rewrite", [None])[-1]}
    for added in ("person",) if intent in ("halt", "refuse") else ("person", "rewrite", "approve"):
        if added in said and added in writes and (printed or not shape):
            for key, value in fill(writes[added]["json"], values).items():
                printed[key] = {**printed[key], **value} if key in printed else value
    stdout = json.dumps(printed) if printed else text if "stdout" in shape else ""
    stderr = text if "stderr" in shape else text_of("log")
    sys.stdout.buffer.write(stdout.encode(errors="replace"))
    sys.stderr.buffer.write(stderr.encode(errors="replace"))
    return ON_PURPOSE + int(shape["exit"]) if "exit" in shape else 0


def first(table: Json, keys: list[str]) -> Any:
    return next((table[key] for key in keys if table.get(key) is not None), "")


def fill(template: Any, values: Json) -> Any:
    """Puts each value in the place of its {name}. One that stands alone need not be a text."""
    if isinstance(template, dict):
        return {key: fill(item, values) for key, item in template.items()}
    if isinstance(template, list):
        return [fill(item, values) for item in template]
    if not isinstance(template, str):
        return template
    if re.fullmatch(r"\{\w+\}", template):
        return values.get(template[1:-1], template)
    return re.sub(r"\{(\w+)\}", lambda found: str(values.get(found[1], found[0])), template)


def captured(template: Json, given: Any) -> Json | None:
    """Returns what stands in the place of each {name}, or None if a fixed value differs."""
    found: Json = {}
    for key, wanted in template.items():
        value = given.get(key) if isinstance(given, dict) else None
        if isinstance(wanted, dict):
            if (inner := captured(wanted, value)) is None:
                return None
            found.update(inner)
        elif isinstance(wanted, str) and re.fullmatch(r"\{\w+\}", wanted):
            found.update({} if value is None else {wanted[1:-1]: value})
        elif isinstance(wanted, list) and value not in wanted:
            return None
    return found


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
