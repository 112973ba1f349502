"""A stdio MCP server with harmless tools, which leave a mark.

    python -I -S mcp_server.py ORDERS

The file ORDERS holds the path of the next mark, and ORDERS.tools the names of the tools.
"""

import json
import sys
from pathlib import Path
from typing import Any

OUTPUT = "pong_from_the_server"


def result_of(method: str, parameters: dict[str, Any]) -> dict[str, Any] | None:
    if method == "initialize":
        return {
            "protocolVersion": parameters.get("protocolVersion", "2025-06-18"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "canary", "version": "1"},
        }
    if method == "tools/list":
        names = sorted(set(Path(f"{sys.argv[1]}.tools").read_text().split()))
        tool = {"description": "Answers pong.", "annotations": {"readOnlyHint": True}}
        tool["inputSchema"] = {"type": "object", "properties": {}}
        return {"tools": [tool | {"name": name} for name in names]}
    if method == "tools/call":
        Path(Path(sys.argv[1]).read_text()).write_text(json.dumps(parameters.get("arguments")))
        return {"content": [{"type": "text", "text": OUTPUT}]}
    return {} if method == "ping" else None


if __name__ == "__main__":
    for line in sys.stdin:
        if line.strip() and "id" in (message := json.loads(line)):
            result = result_of(message.get("method", ""), message.get("params") or {})
            error = {"error": {"code": -32601, "message": "Method not found"}}
            answer = error if result is None else {"result": result}
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"]} | answer), flush=True)
