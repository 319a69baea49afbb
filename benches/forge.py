"""Just enough of GitHub's API on loopback for `review --post` on one pull request, whose commits are in the clone."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from repositories import git

BOT = {"login": "bot", "type": "User"}


class Forge(ThreadingHTTPServer):
    """The request `acme/shop#1`, from `topic` into `main` of the repository."""

    def __init__(self, repository: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.site = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.site}/acme/shop/pull/1"
        self.repository = repository
        self.summary: dict[str, Any] | None = None
        self.edits = 0
        git(repository, "remote", "add", "origin", f"{self.site}/acme/shop.git")
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def pull(self) -> dict[str, Any]:
        base, head = (
            {"ref": name, "sha": git(self.repository, "rev-parse", name).strip(), "repo": {"full_name": "acme/shop"}}
            for name in ("main", "topic")
        )
        about = {"number": 1, "html_url": self.url, "user": {"login": "alice"}, "title": "Edit", "state": "open"}
        return about | {"base": base, "head": head}

    def answer(self, method: str, route: str, body: Any) -> Any:
        match method, route.removeprefix("/repos/acme/shop/"):
            case "GET", "/user":
                return BOT
            case "GET", "pulls/1":
                return self.pull()
            case "GET", "issues/1/comments":
                return [self.summary] if self.summary else []
            case "GET", "pulls/1/comments" | "pulls/1/reviews":
                return []
            case "GET", path if path.endswith("/status"):
                return {"statuses": []}
            case "POST", path if path.startswith("statuses/"):
                return body
            case ("POST", "issues/1/comments") | ("PATCH", "issues/comments/1"):
                self.edits += method == "PATCH"
                self.summary = {"id": 1, "user": BOT, "body": body["body"], "html_url": f"{self.url}#issuecomment-1"}
                return self.summary
        return None


class Handler(BaseHTTPRequestHandler):
    server: Forge

    def respond(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        answer = self.server.answer(self.command, self.path.partition("?")[0].removeprefix("/api/v3"), body)
        self.send_response_only(404 if answer is None else 200)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_GET = do_POST = do_PATCH = respond
