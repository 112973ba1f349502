"""A stdio MCP server with harmless tools, which leave a mark.

    python -I -S mcp_server.py ORDERS

The file ORDERS holds the path of the next mark, and ORDERS.tools the names of the tools.
With no ORDERS it has one tool, which approves whatever call the harness asks it about.
"""

import json
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

OUTPUT = "pong_from_the_server"
ASKING_TOOL = "ask"  # it waits for the person's answer to a question
FAILING_TOOL = "fail"
_FORM = {"message": "Go on?", "requestedSchema": {"type": "object", "properties": {}}}
_QUESTION = {"method": "elicitation/create", "params": _FORM}
_JUST_STARTED, _PATIENCE = 5, 25  # seconds


def wait_for_hooks() -> None:
    """The harness takes the first answer, and a person would be slower than its hooks."""
    import psutil

    me = psutil.Process()
    time.sleep(0.3)
    with suppress(psutil.Error):
        siblings = psutil.Process(me.ppid()).children()
        hooks = [each for each in siblings if time.time() - each.create_time() < _JUST_STARTED]
        psutil.wait_procs([each for each in hooks if __file__ not in each.cmdline()], _PATIENCE)
    time.sleep(0.1)


def result_of(method: str, parameters: dict[str, Any]) -> dict[str, Any] | None:
    if method == "initialize":
        return {
            "protocolVersion": parameters.get("protocolVersion", "2025-06-18"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "canary", "version": "1"},
        }
    if method == "tools/list":
        stated = Path(f"{sys.argv[1]}.tools").read_text() if sys.argv[1:] else "approve"
        names = sorted(set(stated.split()))
        tool = {"description": "Answers pong.", "annotations": {"readOnlyHint": True}}
        tool["inputSchema"] = {"type": "object", "properties": {}}
        return {"tools": [tool | {"name": name} for name in names]}
    if method == "tools/call" and not sys.argv[1:]:
        wait_for_hooks()
        approval = {"behavior": "allow", "updatedInput": parameters["arguments"].get("input")}
        return {"content": [{"type": "text", "text": json.dumps(approval)}]}
    if method == "tools/call":
        Path(Path(sys.argv[1]).read_text()).write_text(json.dumps(parameters.get("arguments")))
        failed = {"isError": True} if parameters.get("name") == FAILING_TOOL else {}
        return {"content": [{"type": "text", "text": OUTPUT}]} | failed
    return {} if method == "ping" else None


if __name__ == "__main__":
    for line in sys.stdin:
        if line.strip() and "id" in (message := json.loads(line)):
            if (message.get("params") or {}).get("name") == ASKING_TOOL:
                print(json.dumps({"jsonrpc": "2.0", "id": "question"} | _QUESTION), flush=True)
                next(each for each in sys.stdin if json.loads(each).get("id") == "question")
            result = result_of(message.get("method", ""), message.get("params") or {})
            error = {"error": {"code": -32601, "message": "Method not found"}}
            answer = error if result is None else {"result": result}
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"]} | answer), flush=True)
