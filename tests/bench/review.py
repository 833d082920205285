"""Review mode in a small project and in a large one."""

from collections.abc import Callable
from functools import partial

from jail import JAIL, as_tester_in, project
from measure import Row, Sample, call, output_of, timed

RUNTIME = "/usr/local/bin/agent-runc"


def start(files: int) -> Sample:
    with as_tester_in(project(files)):
        return timed(lambda: call(*JAIL, "--review", "true"))


def changes(count: int, files: int) -> Sample:
    """The sandbox rewrites `count` files that the project has been given just before."""
    script = f"mkdir -p made; for n in $(seq {count}); do echo $0 >made/$n; done"
    quietly = ["sh", "-c", 'exec "$@" 2>&1', "sh"]
    with as_tester_in(project(files)):
        output_of("sh", "-c", f"{script}; sync -f .", "old")
        output_of(*quietly, *JAIL, "--review", "--name=bench", "sh", "-c", script, "new")
        diff = timed(lambda: call(RUNTIME, "sandbox", "diff", "bench"))
        apply = timed(lambda: call(RUNTIME, "sandbox", "apply", "bench"))
        call(RUNTIME, "sandbox", "remove", "bench")
        output_of("rm", "-r", "made")
    return {"diff ms": diff["wall ms"], "apply ms": apply["wall ms"]}


def by_size(title: str, sample: Callable[[int], Sample], rounds: int) -> Row:
    return Row(title, {f"{files:,} files": partial(sample, files) for files in (100, 200_000)}, rounds, "100 files")


ROWS = {
    "review": by_size("start in review", start, 40),
    "review-10": by_size("10 changes", partial(changes, 10), 10),
    "review-1000": by_size("1,000 changes", partial(changes, 1000), 3),
}
