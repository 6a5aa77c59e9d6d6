"""The one scripted part of the tests: a language model, on loopback, in the four wire formats of the CLIs."""

import contextlib
import json
import re
import threading
from collections.abc import Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Call(NamedTuple):
    """A call of the offered tool whose name ends so. A text as `arguments` is a free-form call."""

    tool: str
    arguments: dict | str


class Fail(NamedTuple):
    status: int
    message: str
    details: Mapping = {}  # more fields of the error
    headers: Mapping = {"Retry-After-Ms": "1"}


class Asked(NamedTuple):
    text: str  # the whole request
    tools: dict  # the namespace of each, by name
    turn: int  # tool results so far

    def named(self, ending):
        return min((name for name in self.tools if name.endswith(ending)), key=len)


PATCH = "apply_patch <<'END'\n*** Begin Patch\n*** Add File: hello.txt\n+hello\n*** End Patch\nEND"
# The call by which each CLI's model writes hello.txt.
EDITS = {
    "claude": lambda path: Call("Write", {"file_path": path, "content": "hello\n"}),
    "codex": lambda path: Call("exec_command", {"cmd": PATCH}),
    "gemini": lambda path: Call("write_file", {"file_path": path, "content": "hello\n"}),
    "copilot": lambda path: Call("create", {"path": path, "file_text": "hello\n"}),
    "opencode": lambda path: Call("write", {"filePath": path, "content": "hello\n"}),
}
# The call by which each CLI's model runs a shell line.
SHELLS = {
    "claude": lambda line: Call("Bash", {"command": line}),
    "codex": lambda line: Call("exec_command", {"cmd": line, "yield_time_ms": 30_000}),
    "gemini": lambda line: Call("run_shell_command", {"command": line}),
    "copilot": lambda line: Call("bash", {"command": line, "description": "Run it"}),
    "opencode": lambda line: Call("bash", {"command": line, "description": "Run it"}),
}


def steps(*replies):
    """A script that gives these replies in turn, and a word to requests on the side, such as for a title."""
    return lambda asked: replies[min(asked.turn, len(replies) - 1)] if asked.tools else "Title"


def _offered(tools, namespace=None):
    for tool in tools:
        if inner := tool.get("tools") or tool.get("functionDeclarations"):
            yield from _offered(inner, tool.get("name"))
        elif name := tool.get("function", tool).get("name"):
            yield name, namespace


def _messages(asked, reply):
    if isinstance(reply, Call):
        block = {
            "type": "tool_use",
            "id": f"toolu_{asked.turn}",
            "name": asked.named(reply.tool),
            "input": {},
        }
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}, "tool_use"
    else:
        block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}, "end_turn"
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {
        "id": f"msg_{asked.turn}",
        "type": "message",
        "role": "assistant",
        "model": "claude-sonnet-4-5",
    }
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(asked, reply):
    if isinstance(reply, Fail):  # with status 200, it fails within the stream
        error = {"message": reply.message, **reply.details}
        return [{"type": "response.failed", "response": {"id": "r", "error": error}}]
    if isinstance(reply, Call):
        name = asked.named(reply.tool)
        item = {"call_id": f"call_{asked.turn}", "name": name, "namespace": asked.tools[name]}
        if isinstance(reply.arguments, str):
            item |= {"type": "custom_tool_call", "input": reply.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(reply.arguments)}
    else:
        item = {
            "type": "message",
            "id": "m",
            "role": "assistant",
            "content": [{"type": "output_text", "text": reply}],
        }
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    return [
        {"type": "response.created", "response": {"id": "r"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r", "usage": usage}},
    ]


def _gemini(asked, reply):
    is_call = isinstance(reply, Call)
    part = (
        {"functionCall": {"name": asked.named(reply.tool), "args": reply.arguments}}
        if is_call
        else {"text": reply}
    )
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": usage}]


def _chat(asked, reply):
    message, stop = {"role": "assistant", "content": reply}, "stop"
    if isinstance(reply, Call):
        function = {"name": asked.named(reply.tool), "arguments": json.dumps(reply.arguments)}
        call = {"index": 0, "id": f"call_{asked.turn}", "type": "function", "function": function}
        message, stop = {"role": "assistant", "content": None, "tool_calls": [call]}, "tool_calls"
    choice = {
        "index": 0,
        "delta" if '"stream": true' in asked.text else "message": message,
        "finish_reason": stop,
    }
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    return [{"id": "c", "created": 0, "model": "scripted", "choices": [choice], "usage": usage}]


_FORMATS = {
    "/messages": _messages,
    "/responses": _responses,
    "enerateContent": _gemini,
    "/completions": _chat,
}
_KINDS = {401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error", 500: "api_error"}
_RESULT = r'"type": "(?:tool_result|function_call_output|custom_tool_call_output)"|"functionResponse"|"role": "tool"'


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        if self.path == "/oauth/token":
            self.rfile.read(int(self.headers["Content-Length"]))
            return self.send(401, "application/json", json.dumps({"error": {"code": "refresh_token_reused"}}))
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        wire = next((w for ending, w in _FORMATS.items() if self.path.split("?")[0].endswith(ending)), None)
        if not wire:
            return self.send(404, "application/json", "{}")
        text = json.dumps(body)
        asked = Asked(text, dict(_offered(body.get("tools") or ())), len(re.findall(_RESULT, text)))
        self.server.asked.append(asked)
        reply = self.server.script(asked)
        if isinstance(reply, Fail) and reply.status != 200:
            kind = _KINDS.get(reply.status, "invalid_request_error")
            error = {
                "type": kind,
                "code": reply.status if wire is _gemini else kind,
                "message": reply.message,
                **reply.details,
            }
            text = json.dumps({"type": "error", "error": error})
            return self.send(reply.status, "application/json", text, reply.headers)
        events = wire(asked, reply)
        if not body.get("stream") and "stream" not in self.path:
            return self.send(200, "application/json", json.dumps(events[0]))
        lines = [
            (f"event: {e['type']}\n" if "type" in e else "") + f"data: {json.dumps(e)}\n\n" for e in events
        ]
        return self.send(200, "text/event-stream", "".join(lines) + "data: [DONE]\n\n" * (wire is _chat))

    def send(self, status, kind, text, headers=None):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        with contextlib.suppress(ConnectionError):  # the client was interrupted
            self.end_headers()
            self.wfile.write(text.encode())


class ScriptedModel(ThreadingHTTPServer):
    """`script` answers each `Asked` with a text, a `Call` or a `Fail`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = steps("Nothing to do.")
        self.asked = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
