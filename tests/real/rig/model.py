"""A scripted Messages API, which Claude Code takes for the model."""

import json
import re
import threading
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .server import Json, MockServer, Request, Response
from .waiting import wait_for

DEFAULT_REPLY = "All done, and the tests pass."
ERROR_TYPES = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}


@dataclass
class Call:
    tool: str
    input: Json


@dataclass
class ApiError:
    status: int


# One answer of the model: a reply, tool calls, an error, or a function of the request that gives one.
Step = str | Call | list[Call] | ApiError | Callable[[Json], "Step"]


def bash(command: str, **more: Any) -> Call:
    return Call("Bash", {"command": command, "description": "Run a command", **more})


def subagent(prompt: str) -> Call:
    """Starts a background subagent, which follows the script for `prompt`."""
    task = {"description": "Second opinion", "prompt": prompt, "subagent_type": "general-purpose"}
    return Call("Agent", {**task, "run_in_background": True})


def teammate(name: str, prompt: str, **more: Any) -> Call:
    """With agent teams switched on, starts a teammate, which follows the script for `prompt`."""
    return Call("Agent", {"description": "Share the work", "prompt": prompt, "name": name, **more})


def workflow(prompt: str) -> Call:
    """Starts a workflow with one agent, which follows the script for `prompt`."""
    meta = "export const meta = { name: 'review', description: 'Review the shop', phases: [] }"
    return Call("Workflow", {"script": f"{meta}\nreturn await agent({json.dumps(prompt)})"})


def every_minute(prompt: str) -> Call:
    return Call("CronCreate", {"cron": "* * * * *", "prompt": prompt, "recurring": True})


def delete_schedule(request: Json) -> Step:
    """Deletes the schedule that the conversation made last."""
    job = re.findall(r"Scheduled recurring job (\w+)", json.dumps(request["messages"]))[-1]
    return Call("CronDelete", {"id": job})


def question(text: str, *labels: str, multiple: bool = False) -> Call:
    options = [{"label": label, "description": f"Use {label}"} for label in labels]
    asked = {"question": text, "header": "Choice", "multiSelect": multiple, "options": options}
    return Call("AskUserQuestion", {"questions": [asked]})


def in_one_dialog(*questions: Call) -> Call:
    return Call("AskUserQuestion", {"questions": [call.input["questions"][0] for call in questions]})


def write_plan(text: str) -> Step:
    """Writes the file that plan mode names in the request."""

    def step(request: Json) -> Call:
        path = re.findall(r"/\S+/plans/\S+\.md", json.dumps(request["messages"]))[-1]
        return Call("Write", {"file_path": path, "content": text})

    return step


class Gate:
    """A step that keeps the model thinking until the test calls `open`."""

    def __init__(self, then: Step) -> None:
        self.reached = False
        self._then, self._opened = then, threading.Event()

    def open(self) -> None:
        self._opened.set()

    def wait_until_reached(self) -> None:
        wait_for("the model to reach the gate", lambda: self.reached)

    def __call__(self, _: Json) -> Step:
        self.reached = True
        self._opened.wait()
        return self._then


def blocks_of(content: str | list[Json]) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def text_of(content: str | list[Json]) -> str:
    return "\n".join(block.get("text", "") for block in blocks_of(content))


def content_of(step: str | Call | list[Call]) -> list[Json]:
    if isinstance(step, str):
        return blocks_of(step)
    return [
        {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex[:24]}", "name": call.tool, "input": call.input}
        for call in (step if isinstance(step, list) else [step])
    ]


def event_stream(message: Json) -> str:
    events: list[Json] = [
        {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    ]
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            start, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            start = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        events += [
            {"type": "content_block_start", "index": index, "content_block": start},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    events += [
        {
            "type": "message_delta",
            "delta": {"stop_reason": message["stop_reason"]},
            "usage": message["usage"],
        },
        {"type": "message_stop"},
    ]
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


class Model(MockServer):
    def __init__(self) -> None:
        self.requests: list[Json] = []
        # The Unix time at which the model first heard of each tool call's result.
        self.heard_at: list[float] = []
        # The Unix time at which the newest turn began.
        self.last_prompt_at = 0.0
        # Each turn's session id, the length of its conversation, and its prompt.
        self._turns: list[tuple[str, int, str]] = []
        self._scripts: dict[str, tuple[Step, ...]] = {}
        super().__init__()

    def on(self, phrase: str, *steps: Step) -> str:
        """Answers a prompt that holds `phrase` with `steps` in turn, then DEFAULT_REPLY. Returns `phrase`."""
        self._scripts[phrase] = steps
        return phrase

    def tool_results(self) -> list[str]:
        """The text of each tool result that the model was sent, once and in order."""
        messages = (message for request in list(self.requests) for message in request["messages"])
        blocks = (block for message in messages for block in blocks_of(message["content"]))
        results = {
            b["tool_use_id"]: text_of(b.get("content", "")) for b in blocks if b["type"] == "tool_result"
        }
        return list(results.values())

    def prompts(self, session_id: str | None = None) -> list[str]:
        """The text that started each turn, in one conversation or in all."""
        return [text for session, _, text in self._turns if session_id in (None, session)]

    def _note_prompt(self, request: Json) -> None:
        conversation = [message for message in request["messages"] if message["role"] != "system"]
        blocks = blocks_of(conversation[-1]["content"])
        if not request.get("tools") or any(block["type"] != "text" for block in blocks):
            return
        session_id = json.loads(request["metadata"]["user_id"])["session_id"]
        turn = session_id, len(conversation), blocks[-1]["text"]
        # A retry repeats the same conversation, and is no new turn.
        if turn not in self._turns:
            self._turns.append(turn)
            self.last_prompt_at = time.time()

    def _next_step(self, request: Json) -> Step:
        # Claude Code's own side requests, such as for a title, offer no tools.
        messages = request["messages"] if request.get("tools") else []
        answered = 0
        for message in reversed(messages):
            if message["role"] == "assistant":
                answered += 1
                continue
            text = text_of(message["content"])
            if phrases := [phrase for phrase in self._scripts if phrase in text]:
                steps = self._scripts[max(phrases, key=text.rfind)]
                return steps[answered] if answered < len(steps) else DEFAULT_REPLY
        return DEFAULT_REPLY

    def answer(self, request: Request) -> Response:
        if request.path != "/v1/messages":
            return Response(200, {"input_tokens": 10})
        self._note_prompt(request.body)
        self.requests.append(request.body)
        self.heard_at += [time.time()] * (len(self.tool_results()) - len(self.heard_at))
        step = self._next_step(request.body)
        while callable(step):
            step = step(request.body)
        if isinstance(step, ApiError):
            error = {"type": ERROR_TYPES.get(step.status, "api_error"), "message": f"mock {step.status}"}
            return Response(step.status, {"type": "error", "error": error})
        message = {
            "id": f"msg_{uuid.uuid4().hex[:24]}",
            "type": "message",
            "role": "assistant",
            "model": request.body["model"],
            "content": content_of(step),
            "stop_reason": "end_turn" if isinstance(step, str) else "tool_use",
            "stop_sequence": None,
            "usage": {"input_tokens": 10, "output_tokens": 10},
        }
        if request.body.get("stream"):
            return Response(200, event_stream(message), "text/event-stream")
        return Response(200, message)
