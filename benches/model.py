"""A Chat Completions server on loopback. It lives in the benchmark's process, so its CPU counts for neither side."""

import asyncio
import json
import re
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

# A line that `repositories` planted, which the model reports wherever an answer has a list of findings.
DEFECT = re.compile(r"(defect_(\d+)_\d+ = [^\n]+)")
# A prompt that says so is answered that much later.
DELAY = re.compile(r"Answer after (\d+) ms")
BYTES_A_TOKEN = 4

# A prover's answer for `repositories.regression`.
PROOF_TEST = "from src.p0.m0 import total\nassert total([1, 2]) == 3\n"
PROOF = {"files": [{"path": "test_proof.py", "content": PROOF_TEST}], "command": "/usr/bin/python3 test_proof.py"}

PR_AGENT_REVIEW = """```yaml
review:
  key_issues_to_review: []
  security_concerns: "No"
```"""


@dataclass
class Request:
    arrived: float
    body: dict[str, Any]

    @property
    def text(self) -> str:
        return "\n".join(message["content"] for message in self.body["messages"])

    @property
    def schema(self) -> Any:
        return self.body.get("response_format", {}).get("json_schema", {}).get("schema")

    @property
    def prompt(self) -> str:
        """In the order of a provider's cache: tools and the schema stand before the messages."""
        return json.dumps([self.body.get("tools"), self.schema]) + self.text


def instance(schema: dict[str, Any], defects: list[tuple[str, str]]) -> Any:
    """The plainest value of a schema, but that a list of findings has one for each defect."""
    if "enum" in schema:
        return "DEFECT" if "DEFECT" in schema["enum"] else schema["enum"][0]
    if schema.get("type") == "object":
        return {name: instance(field, defects) for name, field in schema["properties"].items()}
    if schema.get("type") == "array":
        if "quote" not in schema["items"].get("properties", {}):
            return []
        # With a doubt, `review` puts the finding to a juror.
        finding = instance(schema["items"], []) | {"doubt": "Is it called?"}
        return [finding | {"path": path, "quote": line, "message": f"`{line}` is wrong."} for path, line in defects]
    return {"string": "Fine.", "boolean": False, "integer": 1, "number": 1}.get(schema.get("type", ""))


def answer(request: Request) -> str:
    if request.schema and "obstacle" in request.schema["properties"]:
        return json.dumps(PROOF)
    if request.schema:
        lines = dict(DEFECT.findall(request.text.partition("</evidence")[0]))
        return json.dumps(instance(request.schema, [(path_of(int(file)), line) for line, file in lines.items()]))
    return PR_AGENT_REVIEW if "PR-Reviewer" in request.text else "Fine."


def path_of(file: int) -> str:
    return f"src/p{file // 100}/m{file}.py"


def response(request: Request) -> bytes:
    message = {"role": "assistant", "content": answer(request)}
    tokens = [len(text) // BYTES_A_TOKEN + 1 for text in (request.text, message["content"])]
    usage = {"prompt_tokens": tokens[0], "completion_tokens": tokens[1], "total_tokens": sum(tokens)}
    streams = request.body.get("stream")
    choice = {"index": 0, "delta" if streams else "message": message, "finish_reason": "stop"}
    body = json.dumps({"id": "1", "created": 0, "model": request.body["model"], "choices": [choice], "usage": usage})
    kind, body = ("text/event-stream", f"data: {body}\n\ndata: [DONE]\n\n") if streams else ("application/json", body)
    return f"HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()


class Connection(asyncio.Protocol):
    def __init__(self, requests: list[Request]) -> None:
        self.requests = requests
        self.unread = bytearray()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        arrived = time.perf_counter()
        self.unread += data
        for body in self.bodies():
            request = Request(arrived, json.loads(body))
            self.requests.append(request)
            if delay := DELAY.search(request.text):
                asyncio.get_running_loop().call_later(int(delay[1]) / 1000, self.transport.write, response(request))
            else:
                self.transport.write(response(request))

    def bodies(self) -> Iterator[bytearray]:
        while head := re.search(rb"(?is)content-length: *(\d+).*?\r\n\r\n", self.unread):
            end = head.end() + int(head[1])
            if len(self.unread) < end:
                return
            body, self.unread = self.unread[head.end() : end], self.unread[end:]
            yield body


class Model:
    def __init__(self) -> None:
        self.requests: list[Request] = []
        loop = asyncio.new_event_loop()
        listening = loop.create_server(lambda: Connection(self.requests), "127.0.0.1", 0, backlog=1024)
        self.url = f"http://127.0.0.1:{loop.run_until_complete(listening).sockets[0].getsockname()[1]}/v1"
        threading.Thread(target=loop.run_forever, daemon=True).start()

    def take_requests(self) -> list[Request]:
        taken = self.requests[:]
        self.requests.clear()
        return taken
