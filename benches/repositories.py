"""Made-up git repositories, each with a branch to review."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from model import path_of

FUNCTIONS = 10


def git(repository: Path, *words: str, stdin: str = "") -> str:
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", "-C", str(repository), *words]
    return subprocess.run(command, input=stdin, env=environment, text=True, stdout=subprocess.PIPE, check=True).stdout


def module(file: int, edited: int = 0, defects: int = 0, revision: int = 1) -> str:
    """Sixty lines. The first functions are edited, in two lines each, and the first of those have a defect."""

    def function(number: int) -> str:
        name = f"{'defect' if number < defects else 'value'}_{file}_{number}"
        offset = f" + {revision}" if number < edited else ""
        return (
            f"def step_{file}_{number}(items, limit):\n"
            f"    {name} = compute(items[{number}], limit{offset})\n"
            f"    if {name} is None:\n"
            f"        raise ValueError('no item {number} in module {file}')\n"
            f"    return {name}{offset}\n\n"
        )

    return "".join(map(function, range(FUNCTIONS)))


def commit(repository: Path, branch: str, parent: str | None, files: Iterable[tuple[int, str]]) -> None:
    commit_paths(repository, branch, parent, ((path_of(file), text) for file, text in files))


def commit_paths(repository: Path, branch: str, parent: str | None, files: Iterable[tuple[str, str]]) -> None:
    head = f"commit refs/heads/{branch}\ncommitter Bench <bench@example.test> 1700000000 +0000\ndata 5\nEdit\n"
    head += f"from refs/heads/{parent}^0\n" if parent else ""
    entries = (f"M 644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files)
    git(repository, "fast-import", "--quiet", stdin=head + "".join(entries))


def branch(folder: Path, changed: int, *, files: int = 0, edited: int = 3, defects: int = 0) -> Path:
    """`changed` of `files` files differ from main. The defects are dealt among them."""
    files = files or changed
    git(folder, "init", "--quiet", "--initial-branch=topic")
    commit(folder, "main", None, ((file, module(file)) for file in range(files)))
    shares = {file: len(range(at, defects, changed)) for at, file in enumerate(range(0, files, files // changed))}
    commit(folder, "topic", "main", ((file, module(file, edited, share)) for file, share in shares.items()))
    return folder


def long_file(folder: Path, lines: int) -> Path:
    """The branch adds one file of about this many lines."""
    git(folder, "init", "--quiet", "--initial-branch=topic")
    commit(folder, "main", None, [(0, module(0))])
    commit(folder, "topic", "main", [(1, "".join(module(file) for file in range(1, lines // 60 + 1)))])
    return folder


def packages(folder: Path, count: int) -> Path:
    """Each has 4 kB of rules of its own, and the branch adds 120 lines to each."""
    git(folder, "init", "--quiet", "--initial-branch=topic")
    rules = ((f"packages/p{at}/AGENTS.md", f"Rule of package {at:05}.\n" * 180) for at in range(count))
    commit_paths(folder, "main", None, rules)
    code = ((f"packages/p{at}/code.py", module(2 * at) + module(2 * at + 1)) for at in range(count))
    commit_paths(folder, "topic", "main", code)
    return folder


def regression(folder: Path) -> Path:
    """The branch breaks a function that can really be run."""
    git(folder, "init", "--quiet", "--initial-branch=topic")
    commit(folder, "main", None, [(0, "def total(items):\n    return sum(items)\n")])
    commit(
        folder, "topic", "main", [(0, "def total(items):\n    defect_0_0 = items[1:]\n    return sum(defect_0_0)\n")]
    )
    return folder


def checked_out(repository: Path) -> Path:
    git(repository, "reset", "--quiet", "--hard")
    return repository
