"""The engine's own CPU time for host tasks, proofs and edits of comments. These rows have no peer and no target."""

from collections.abc import Iterator

import repositories
from bench import Bench, Result, Sample, median, require
from forge import Forge
from model import Request, answer
from rows.overhead import shown

FILES = 20
DEFECTS = 3


def beside(what: str, ours: list[Sample], plain: list[Sample]) -> Result:
    own = median(ours, "cpu")
    other = median(plain, "cpu")
    return Result(what, "none", f"{own / other:.1f}× ({shown(own, 'cpu')} to {shown(other, 'cpu')})", held=True)


def with_findings(sample: Sample, count: int) -> Sample:
    require(len(sample.report["findings"]) == count, "not every finding was reported")
    return sample


def host(bench: Bench) -> Iterator[Result]:
    repository = repositories.checked_out(repositories.branch(bench.folder(), FILES, defects=DEFECTS))

    def by_assistant() -> Sample:
        """The last process, with the CPU time of all of them."""
        store = bench.folder()
        samples: list[Sample] = []

        def moot(*words: str, codes: tuple[int, ...] = (0,)) -> Sample:
            variables = {"MOOT_HOME": str(store)}
            samples.append(
                bench.run(bench.binary, *words, "--format=json", cwd=repository, variables=variables, codes=codes)
            )
            return samples[-1]

        last = moot("run", "review", "--model=host", codes=(3,))
        while last.report["tasks"]:
            for listed in last.report["tasks"]:
                task = moot("task", "last", listed["id"]).report
                body = {"messages": [{"content": task["prompt"]}], "response_format": {"json_schema": task}}
                (store / "answer").write_text(answer(Request(0, body)))
                moot("task", "last", listed["id"], f"--answer={store}/answer")
            last = moot("resume", "last", codes=(0, 3))
        require(last.report["status"] == "done" and last.report["usage"]["calls"] > DEFECTS, "tasks were lost")
        last.cpu = sum(sample.cpu for sample in samples)
        return with_findings(last, DEFECTS)

    ours, plain = bench.in_turn(by_assistant, lambda: with_findings(bench.moot("review", cwd=repository), DEFECTS))
    tasks = ours[0].report["usage"]["calls"]
    yield beside(f"`review` as {tasks} host tasks: CPU of all processes, to that with a provider", ours, plain)


def proof(bench: Bench) -> Iterator[Result]:
    repository = repositories.checked_out(repositories.regression(bench.folder()))
    ours, plain = bench.in_turn(
        lambda: with_findings(bench.moot("review", "--prove", cwd=repository), 1),
        lambda: with_findings(bench.moot("review", cwd=repository), 1),
    )
    for sample in ours:
        finding = sample.report["findings"][0]
        require(finding.get("proof"), f"the finding was not proved: {finding.get('unproved')}")
    yield beside("`review --prove` with one proof: CPU, with its test runs, to that without", ours, plain)


def comments(bench: Bench) -> Iterator[Result]:
    repository = repositories.checked_out(repositories.branch(bench.folder(), FILES))
    forge = Forge(repository)
    revisions = iter(range(2, 1_000_000))

    def after_push(*words: str) -> Sample:
        files = ((file, repositories.module(file, 3, revision=next(revisions))) for file in range(FILES))
        repositories.commit(repository, "topic", "topic", files)
        variables = {"GH_HOST": forge.site, "GH_TOKEN": "bench"}
        return bench.moot("review", forge.url, *words, cwd=repositories.checked_out(repository), variables=variables)

    after_push("--post")
    ours, plain = bench.in_turn(lambda: after_push("--post"), after_push)
    forge.shutdown()
    require(forge.edits == len(ours), "not every run edited the summary")
    yield beside("`review --post` that edits its summary: CPU, to that without posting", ours, plain)
