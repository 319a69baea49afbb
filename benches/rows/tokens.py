"""What a run sends twice. These are counts, so one run is enough."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from os.path import commonprefix

import repositories
from bench import Bench, Result, require
from model import Request

EVIDENCE = re.compile(r"(?s)<(evidence-\w+)[ >].*?</\1>")

# The shipped workflows that have lanes or voters, and the words that bring them out.
PANELS = [
    ["review", "--effort=high"],
    ["mithrandir", "--verify"],
    ["review-council"],
    ["lotc", "--formation=council", "--answer=mode=review"],
    ["mx-team-review", "main..topic", "--orchestrated"],
]


def siblings(requests: list[Request]) -> list[list[str]]:
    """The prompts of requests that ask for the same fields about the same evidence, wherever that stands in them."""
    groups = defaultdict(list)
    for request in requests:
        evidence = sorted(block[1] for block in EVIDENCE.finditer(request.text))
        groups[json.dumps([evidence, list((request.schema or {}).get("properties", []))])].append(request.prompt)
    return [group for group in groups.values() if len(group) > 1]


def repeated_bytes(prompts: list[str]) -> int:
    """Sorted, each prompt stands next to the one with which it shares most. The sum is the same in any order."""
    ordered = sorted(prompts)
    return sum(len(commonprefix(pair)) for pair in pairwise(ordered))


def prefix(bench: Bench) -> Iterator[Result]:
    repository = repositories.checked_out(repositories.branch(bench.folder(), 20, defects=3))
    for words in PANELS:
        requests = bench.moot(*words, cwd=repository).requests
        groups, prompts = siblings(requests), [request.prompt for request in requests]
        require(groups, f"`{words[0]}` asked nothing twice about the same evidence")
        # The first of its siblings has nothing to reuse.
        share = sum(map(repeated_bytes, groups)) / sum(len(prompt) for group in groups for prompt in group[1:])
        measured = f"{share:.0%} ({repeated_bytes(prompts) / sum(map(len, prompts)):.0%} of the whole run)"
        yield Result(f"`{words[0]}`: later siblings' bytes in a prefix already sent", "≥ 80%", measured, share >= 0.8)


def deep(bench: Bench) -> Iterator[Result]:
    repository, store = repositories.checked_out(repositories.branch(bench.folder(), 100)), bench.folder()

    def tokens() -> tuple[int, str]:
        sample = bench.moot("mithrandir", "--deep", cwd=repository, store=store)
        usage = sample.report["usage"]
        return usage["input_tokens"] + usage["output_tokens"], "".join(request.text for request in sample.requests)

    first, _ = tokens()
    repositories.commit(repository, "topic", "topic", [(50, repositories.module(50, edited=3, revision=2))])
    repositories.checked_out(repository)
    again, sent = tokens()
    require("limit + 2" in sent, "the edit was not reviewed")
    measured = f"{again / first:.1%} ({again:,} of {first:,})"
    yield Result("`mithrandir --deep` after editing 1 of 100 files: tokens", "≤ 3%", measured, again / first <= 0.03)
