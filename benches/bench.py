"""Runs programs in a cleared environment, and measures them."""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from model import Model, Request

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parent


class NotDone(Exception):
    """A side did not do the work, so its figures mean nothing."""


def require(holds: object, what: str) -> None:
    if not holds:
        raise NotDone(what)


@dataclass
class Sample:
    """One run of a program, with its child processes. Times are in seconds, and memory is in MiB."""

    started: float
    wall: float
    cpu: float
    memory: float
    stdout: str
    requests: list[Request]

    @property
    def first_request(self) -> float:
        return self.requests[0].arrived - self.started

    @property
    def report(self) -> Any:
        return json.loads(self.stdout)


def median(samples: list[Sample], measure: str) -> float:
    return float(statistics.median(getattr(sample, measure) for sample in samples))


@dataclass
class Result:
    """A line of the table."""

    what: str
    target: str
    measured: str
    held: bool


@dataclass
class Bench:
    binary: Path
    runs: int
    cache: Path
    scratch: Path
    model: Model

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def run(
        self,
        *command: str | Path,
        cwd: Path | None = None,
        variables: dict[str, str] | None = None,
        codes: tuple[int, ...] = (0,),
    ) -> Sample:
        """Measures a command, which has to exit with one of `codes`."""
        folder = self.folder()
        environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8"}
        # The largest rows send more tokens than a run may by default.
        environment |= {"MOOT_LIMIT_TOKENS": "1000000000"} | (variables or {})
        # A child's peak memory starts from its parent's, so a small program stands between.
        timed = ["/usr/bin/time", "--quiet", "--format=%M", f"--output={folder}/memory", *command]
        with open(folder / "stdout", "w") as stdout, open(folder / "stderr", "w") as stderr:
            started = time.perf_counter()
            child = subprocess.Popen(
                timed, cwd=cwd or folder, env=environment, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
            )
            _, status, usage = os.wait4(child.pid, 0)
            wall = time.perf_counter() - started
        child.returncode = os.waitstatus_to_exitcode(status)
        said, complaints, memory = ((folder / name).read_text() for name in ("stdout", "stderr", "memory"))
        shutil.rmtree(folder)
        requests = self.model.take_requests()
        require(child.returncode in codes, f"{' '.join(map(str, command))} failed:\n{complaints[-2000:]}")
        return Sample(started, wall, usage.ru_utime + usage.ru_stime, int(memory) / 1024, said, requests)

    def moot(
        self,
        *words: str | Path,
        cwd: Path | None = None,
        store: Path | None = None,
        variables: dict[str, str] | None = None,
    ) -> Sample:
        """`moot run`, with its journal and cache in a new store unless one is given."""
        variables = {"OPENAI_BASE_URL": self.model.url, "MOOT_MODEL": "openai/instant"} | (variables or {})
        variables |= {"MOOT_HOME": str(store)} if store else {}
        sample = self.run(self.binary, "run", *words, "--format=json", cwd=cwd, variables=variables)
        report = sample.report
        require(report["status"] == "done", f"`{words[0]}` ended as {report['status']}: {report['gaps']}")
        require(report["usage"]["calls"] == len(sample.requests), f"`{words[0]}` miscounted its calls")
        return sample

    def in_turn(self, *sides: Callable[[], Sample], times: int = 1) -> list[list[Sample]]:
        """Each side's samples. The sides take turns, so that a busy moment falls on all of them."""
        rounds = [[side() for side in sides] for _ in range(self.runs * times)]
        return [list(samples) for samples in zip(*rounds, strict=True)]
