"""A scripted model for the agents other than Claude Code: OpenAI's Responses and Chat APIs, and Gemini's."""

import json
import threading
import time
import uuid
from dataclasses import dataclass

from .server import Json, MockServer, Request, Response

SIDE_REPLY = "OK."


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: Json


@dataclass(frozen=True)
class Refusal:
    """An HTTP error, for this try and each later one."""

    status: int


Step = Call | Refusal | str


class OtherModel(MockServer):
    def __init__(self) -> None:
        self._scripts: dict[str, list[Step]] = {}
        self._conversations: list[str] = []
        self._lock = threading.Lock()
        super().__init__()

    def on(self, prompt: str, *steps: Step) -> str:
        """Answers `prompt` with one step for each request. Returns the prompt."""
        self._scripts[prompt] = list(steps)
        return prompt

    def most_heard(self, text: str) -> int:
        """How often `text` stood in the conversation that had it most."""
        return max((conversation.count(text) for conversation in self._conversations), default=0)

    def answer(self, request: Request) -> Response:
        if request.method != "POST":
            return Response(404, {"error": {"message": "not in the mock"}})
        step = self._next_step(request.body)
        if isinstance(step, Refusal):
            return Response(step.status, {"error": {"code": step.status, "message": "The key has expired"}})
        if "/responses" in request.path:
            return stream(as_responses(step))
        if "/chat/" not in request.path:
            return stream([as_gemini(step)]) if "stream" in request.path else Response(200, as_gemini(step))
        if request.body.get("stream"):
            return stream([as_completion(step, "delta")], end="data: [DONE]\n\n")
        return Response(200, as_completion(step, "message"))

    def _next_step(self, body: Json) -> Step:
        # A request with no tools is for a title or the like.
        if not body.get("tools"):
            return SIDE_REPLY
        items = body.get("input") or body.get("messages") or body.get("contents") or []
        with self._lock:
            self._conversations.append(json.dumps(items))
            for text in reversed([json.dumps(item) for item in items if item.get("role") == "user"]):
                asked = [prompt for prompt in self._scripts if prompt in text]
                if asked and "functionResponse" not in text:
                    steps = self._scripts[max(asked, key=text.rfind)]
                    if not steps:
                        break
                    return steps[0] if isinstance(steps[0], Refusal) else steps.pop(0)
        return SIDE_REPLY


def stream(events: list[Json], end: str = "") -> Response:
    text = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
    return Response(200, text + end, "text/event-stream")


def as_responses(step: Call | str) -> list[Json]:
    key = uuid.uuid4().hex[:8]
    item: Json
    if isinstance(step, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    else:
        namespace, _, name = step.tool.rpartition(".")
        item = {"type": "function_call", "call_id": f"call_{key}", "name": name}
        item["arguments"] = json.dumps(step.arguments)
        if namespace:
            item["namespace"] = namespace
    usage = {"input_tokens": 9, "output_tokens": 1, "total_tokens": 10}
    return [
        {"type": "response.created", "response": {"id": key}},
        {"type": "response.output_item.done", "item": {"id": f"item_{key}", **item}},
        {"type": "response.completed", "response": {"id": key, "usage": usage}},
    ]


def as_completion(step: Call | str, part: str) -> Json:
    key = uuid.uuid4().hex[:8]
    message: Json = {"role": "assistant", "content": step if isinstance(step, str) else None}
    if isinstance(step, Call):
        function = {"name": step.tool, "arguments": json.dumps(step.arguments)}
        message["tool_calls"] = [{"index": 0, "id": f"call_{key}", "type": "function", "function": function}]
    return {
        "id": key,
        "object": "chat.completion.chunk" if part == "delta" else "chat.completion",
        "created": int(time.time()),
        "model": "mock",
        "choices": [
            {"index": 0, part: message, "finish_reason": "stop" if isinstance(step, str) else "tool_calls"}
        ],
        "usage": {"prompt_tokens": 9, "completion_tokens": 1, "total_tokens": 10},
    }


def as_gemini(step: Call | str) -> Json:
    part: Json
    if isinstance(step, str):
        part = {"text": step}
    else:
        part = {"functionCall": {"name": step.tool, "args": step.arguments}}
    return {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 9, "candidatesTokenCount": 1, "totalTokenCount": 10},
    }
