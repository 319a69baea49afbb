"""Ten times the work may cost twelve times as much."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import repositories
from bench import HERE, Bench, Result, Sample, median, require
from rows.overhead import fan_out, within

MOST = 12


def tenfold(bench: Bench, what: str, size: int, run: Callable[[int], Sample], sent: bool = False) -> Iterator[Result]:
    small, large = bench.in_turn(lambda: run(size), lambda: run(size * 10))
    for name, measure in (f"{what}, {size * 10:,} to {size:,}: CPU", "cpu"), ("the same: memory", "memory"):
        yield within(name, MOST, median(large, measure), median(small, measure), measure)
    if sent:
        few, many = (sum(len(request.prompt) for request in samples[0].requests) for samples in (small, large))
        measured = f"{many / few:.1f}× ({many:,} to {few:,})"
        yield Result("the same: bytes sent", f"≤ {MOST}×", measured, many <= MOST * few)


def files(bench: Bench) -> Iterator[Result]:
    repository = cache(lambda size: repositories.branch(bench.folder(), size))

    def load(size: int) -> Sample:
        sample = bench.moot(HERE / "workflows/load.kdl", cwd=repository(size))
        require(sample.report["result"]["files"] == size, "files were lost")
        return sample

    def review(size: int) -> Sample:
        sample = bench.moot("review", cwd=repository(size))
        require(any(f"step_{size - 1}_0" in request.text for request in sample.requests), "the last file was not sent")
        return sample

    yield from tenfold(bench, "files loaded", 2000, load)
    yield from tenfold(bench, "files in `review`", 200, review)


def long_file(bench: Bench) -> Iterator[Result]:
    repository = cache(lambda size: repositories.long_file(bench.folder(), size))

    def review(size: int) -> Sample:
        sample = bench.moot("review", cwd=repository(size))
        require(len(sample.report["coverage"]["read"]) == 1, "the file was not read whole")
        return sample

    yield from tenfold(bench, "lines of one file in `review`", 20_000, review, sent=True)


def packages(bench: Bench) -> Iterator[Result]:
    repository = cache(lambda size: repositories.packages(bench.folder(), size))

    def review(size: int) -> Sample:
        sample = bench.moot("review", cwd=repository(size))
        last = f"Rule of package {size - 1:05}."
        require(any(last in request.text for request in sample.requests), "the last package's rules were not sent")
        return sample

    yield from tenfold(bench, "packages with their own rules in `review`", 100, review, sent=True)


def findings(bench: Bench) -> Iterator[Result]:
    repository = cache(lambda size: repositories.branch(bench.folder(), size // 10, edited=10, defects=size))

    def found_by(workflow: str | Path, size: int) -> Sample:
        sample = bench.moot(workflow, cwd=repository(size))
        require(len(sample.report["findings"]) == size, f"{len(sample.report['findings'])} of {size} were found")
        return sample

    merging = HERE / "workflows/findings.kdl"
    yield from tenfold(bench, "findings merged", 1000, lambda size: found_by(merging, size), sent=True)
    yield from tenfold(bench, "findings folded", 1000, lambda size: found_by(HERE / "workflows/duplicates.kdl", size))
    yield from tenfold(bench, "findings in `review`, with their jury", 100, lambda size: found_by("review", size))


def steps(bench: Bench) -> Iterator[Result]:
    @cache
    def chain(size: int) -> Path:
        """Each step reads the one before it, and every other one asks the model."""
        pairs = (
            f'agent a{at} {{ prompt "Step {{{{ n{at} }}}}" }}\nlet n{at + 1} "n{at} + a{at} | words(1) | split | length"\n'
            for at in range(size // 2)
        )
        path = bench.folder() / "chain.kdl"
        path.write_text(f'workflow chain {{\nlet n0 "0"\n{"".join(pairs)}result count=$n{size // 2}\n}}\n')
        return path

    def run(size: int) -> Sample:
        sample = bench.moot(chain(size))
        require(sample.report["result"]["count"] == size // 2, "steps were lost")
        return sample

    yield from tenfold(bench, "steps run", 500, run)
    yield from tenfold(bench, "steps linted", 500, lambda size: bench.run(bench.binary, "lint", chain(size)))


def items(bench: Bench) -> Iterator[Result]:
    yield from tenfold(bench, "items, a call each", 2000, lambda size: fan_out(bench, size))
