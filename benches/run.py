"""Measures moot against its targets, beside its peers. docs/performance.md has the method."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from bench import PROJECT, Bench, NotDone, Result
from model import Model
from rows import ROWS


def options() -> argparse.Namespace:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "moot-benches"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)} (default: all)")
    parser.add_argument("--moot", type=Path, help="the binary to measure (default: cargo builds one as for a release)")
    parser.add_argument("--runs", type=int, default=3, help="how many runs a median is taken of (default: 3)")
    parser.add_argument("--cache", type=Path, default=cache, help=f"where the peers are installed (default: {cache})")
    chosen = parser.parse_args()
    if unknown := [row for row in chosen.rows if row not in ROWS]:
        parser.error(f"there is no row `{unknown[0]}`; the rows are {', '.join(ROWS)}")
    if chosen.runs < 1:
        parser.error("--runs must be at least 1")
    if chosen.moot and not chosen.moot.is_file():
        parser.error(f"there is no file {chosen.moot}")
    if sys.version_info[:2] != (3, 12) and "review" in (chosen.rows or ROWS):
        parser.error("PR-Agent, the peer of the row `review`, needs Python 3.12")
    if not Path("/usr/bin/time").exists():
        parser.error("memory is measured with GNU time; install it as /usr/bin/time")
    return chosen


def dist_build() -> Path:
    subprocess.run(["cargo", "build", "--profile=dist", "--features=local", "--locked"], cwd=PROJECT, check=True)
    return PROJECT / os.environ.get("CARGO_TARGET_DIR", "target") / "dist/moot"


def main() -> int:
    chosen, status = options(), 0
    binary = (chosen.moot or dist_build()).resolve()
    print("| row | work | target | measured | |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory(prefix="moot-bench-") as scratch:
        bench = Bench(binary, chosen.runs, chosen.cache.resolve(), Path(scratch), Model())
        for row in chosen.rows or ROWS:
            try:
                results = list(ROWS[row](bench))
            except (NotDone, subprocess.CalledProcessError) as error:
                print(f"{row}: {error}", file=sys.stderr)
                results = [Result("the work was not done", "", "", held=False)]
            for it in results:
                print(
                    f"| {row} | {it.what} | {it.target} | {it.measured} | {'held' if it.held else 'MISSED'} |",
                    flush=True,
                )
                status |= not it.held
    return status


if __name__ == "__main__":
    sys.exit(main())
