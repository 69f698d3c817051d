"""What needs no sandbox: the commands, and the shape of the graph."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import COMMAND, PROD, Row, run
from benchmarks.first_up import longest_release_chain, model_first_up
from kubeflow_eks.review.recorder import record_file


def offline_rows(repeats: int) -> Iterator[Row]:
    plan = record_file(PROD, "upstream")
    yield Row("Longest chain of releases", "5 or fewer", "releases", [len(longest_release_chain(plan))])
    for stack, its_plan in (("dev", record_file(Path("Pulumi.dev.yaml"), "upstream")), ("prod", plan)):
        first_up = model_first_up(its_plan)
        what = f"Modelled critical path of {stack} on AWS, against its floor"
        yield Row(what, "1.1", "s", [first_up.critical_path], [first_up.floor])
        for name, seconds in first_up.added_by.items():
            yield Row(f"The same: added by {name}", "0", "s", [seconds])
    yield from _commands(repeats)


def _commands(repeats: int) -> Iterator[Row]:
    # A module that the SDK has only promised to load lazily has another type.
    used = [name for name, module in sys.modules.items() if name.startswith("pulumi") and type(module) is type(sys)]
    imports = f"import importlib\nfor name in {used}: vars(importlib.import_module(name))"
    rounds = [
        (
            run(sys.executable, "-c", imports),
            run(COMMAND, "check", "--file", PROD),
            run(COMMAND, "plan", "--file", PROD),
        )
        for _ in range(repeats)
    ]
    baseline, checks, plans = zip(*rounds, strict=True)
    for name, costs in (("check", checks), ("plan", plans)):
        seconds = [cost.seconds for cost in costs]
        yield Row(
            f"`{name}`, against importing the SDK modules that it uses",
            "2",
            "s",
            seconds,
            [c.seconds for c in baseline],
        )
    yield Row("The program's memory, under mocks", "under 500 MB", "MB", [cost.megabytes for cost in plans])
