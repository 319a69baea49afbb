"""What is measured. Each row is a function from the bench to its lines of the table."""

from collections.abc import Callable, Iterable

from bench import Bench, Result
from rows import growth, overhead, paths, tokens

ROWS: dict[str, Callable[[Bench], Iterable[Result]]] = {
    "calls": overhead.calls,
    "review": overhead.review,
    "pipeline": overhead.pipeline,
    "start": overhead.start,
    "load": overhead.load,
    "lint": overhead.lint,
    "host": paths.host,
    "proof": paths.proof,
    "comments": paths.comments,
    "prefix": tokens.prefix,
    "deep": tokens.deep,
    "files": growth.files,
    "long-file": growth.long_file,
    "packages": growth.packages,
    "findings": growth.findings,
    "steps": growth.steps,
    "items": growth.items,
}
