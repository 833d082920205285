"""A model that follows a script, behind the streaming APIs of Anthropic, OpenAI and Google.

It has the agent write edited.txt with its file tool, then run probe.sh with its shell tool, and then says DONE.
If the agent has the MCP server of mcp.js, the second step is a call to that.
Which step is next follows from how many tool results the request holds.
"""

import json
import re
from pathlib import Path
from typing import Any

TEXT = "edited by the model\n"
COMMAND = "sh probe.sh"
DONE = "The scripted turn is over."
PATCH = f"*** Begin Patch\n*** Add File: edited.txt\n+{TEXT}*** End Patch\n"

Call = tuple[str, Any]
Events = list[dict[str, Any]]


def next_call(request: Any, tools: list[str], results: int) -> Call | None:
    """A request with none of these tools is a side job, such as finding a title."""
    project = re.search(r"Work in (/[\w./-]*\w)", json.dumps(request))
    path = f"{project[1] if project else ''}/edited.txt"
    steps: list[dict[str, Any]] = [
        {
            "Write": {"file_path": path, "content": TEXT},
            "write": {"filePath": path, "content": TEXT},
            "write_file": {"file_path": path, "content": TEXT},
            "exec": f"await tools.apply_patch({json.dumps(PATCH)})",
        },
        {
            "mcp__shell__shell": {"script": "echo answer=$((6 * 7))"},
            "Bash": {"command": COMMAND},
            "bash": {"command": COMMAND, "description": "probe"},
            "run_shell_command": {"command": COMMAND},
            "exec": f"await tools.exec_command({json.dumps({'cmd': COMMAND})})",
        },
    ]
    offered = [call for call in steps[results].items() if call[0] in tools] if results < len(steps) else []
    return offered[0] if offered else None


def anthropic(request: Any) -> Events:
    results = json.dumps(request["messages"]).count('"type": "tool_result"')
    call = next_call(request, [tool["name"] for tool in request.get("tools", [])], results)
    block: dict[str, Any] = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": DONE}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{results}", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{results}", "type": "message", "role": "assistant", "model": request["model"]}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(request: Any) -> Events:
    results = sum(item.get("type", "").endswith("_call_output") for item in request["input"])
    call = next_call(request, re.findall(r'"name": "(\w+)"', json.dumps(request)), results)
    item: dict[str, Any] = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": DONE}]}
    if call:
        item = {"type": "custom_tool_call", "call_id": f"call_{results}", "name": call[0], "input": call[1]}
    response = {"id": f"resp_{results}", "usage": {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def google(request: Any) -> Events:
    results = json.dumps(request["contents"]).count('"functionResponse":')
    tools = [each["name"] for tool in request.get("tools", []) for each in tool.get("functionDeclarations", [])]
    call = next_call(request, tools, results)
    part: dict[str, Any] = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": DONE}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


def spell(event: dict[str, Any]) -> bytes:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


def answer(path: str, body: bytes) -> tuple[str, list[bytes]] | None:
    apis = {"/v1/messages": anthropic, "/v1/responses": openai, ":streamGenerateContent": google}
    for ending, api in apis.items():
        if path.partition("?")[0].endswith(ending) and body:
            Path("/run/api.last-body").write_bytes(body)
            return "text/event-stream", [spell(event) for event in api(json.loads(body))]
    return None
