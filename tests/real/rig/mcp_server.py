"""A stdio MCP server whose one tool, `deploy`, asks the user to fill in a form."""

import json
import sys
from typing import Any

TOOL = "mcp__shop__deploy"
QUESTION = "Deploy to which region?"
CLAUDE_ARGUMENTS = (
    *("--allowedTools", TOOL),
    *(
        "--mcp-config",
        json.dumps({"mcpServers": {"shop": {"command": sys.executable, "args": ["-I", __file__]}}}),
    ),
)


def send(**message: Any) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def serve() -> None:
    call_id = None
    for message in map(json.loads, sys.stdin):
        method = message.get("method")
        if method == "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "shop", "version": "1"}}
            send(id=message["id"], result={"protocolVersion": "2025-06-18", **about})
        elif method == "tools/list":
            tool = {"name": "deploy", "description": "Deploy the shop", "inputSchema": {"type": "object"}}
            send(id=message["id"], result={"tools": [tool]})
        elif method == "tools/call":
            call_id = message["id"]
            form = {"type": "object", "properties": {"region": {"type": "string", "title": "Region"}}}
            send(id="ask", method="elicitation/create", params={"message": QUESTION, "requestedSchema": form})
        elif message.get("id") == "ask":
            send(
                id=call_id, result={"content": [{"type": "text", "text": json.dumps(message.get("result"))}]}
            )
        elif "id" in message:
            send(id=message["id"], error={"code": -32601, "message": "unknown method"})


if __name__ == "__main__":
    serve()
