"""Measuring a command, and a row of the report."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import psutil

COMMAND = Path(sys.executable).with_name("kubeflow-eks")
PROD = Path("Pulumi.prod.yaml")
HEADER = "| What | Measured | Against | Ratio | In CPU time | Target |\n|---|--:|--:|--:|--:|---|"
MORE_WHEN_SHORT = 3
"""A pair that takes only seconds feels each pause of the machine, so it gets this many times the rounds."""


@dataclass(frozen=True)
class Cost:
    seconds: float = 0
    cpu_seconds: float = 0
    """Of the whole machine. Pulumi does not wait for its plugins, so its own count lacks them and the program."""
    megabytes: float = 0
    """The largest of the command's processes, at its peak."""
    output: str = ""

    def __add__(self, other: "Cost") -> "Cost":
        peak = max(self.megabytes, other.megabytes)
        return Cost(self.seconds + other.seconds, self.cpu_seconds + other.cpu_seconds, peak)


def interleaved(rounds: int, *measures: Callable[[], Cost]) -> list[list[Cost]]:
    """Each measure's costs. The order turns round each time, so a machine that drifts favours none."""
    costs: list[list[Cost]] = [[] for _ in measures]
    for number in range(rounds):
        for index in sorted(range(len(measures)), reverse=bool(number % 2)):
            costs[index].append(measures[index]())
    return costs


def timed(what: str, target: str, measured: Sequence[Cost], against: Sequence[Cost]) -> str:
    """A ratio is the median of each round's own, with their range."""
    pairs = list(zip(measured, against, strict=False))
    seconds = (f"{median(cost.seconds for cost in costs):.3g} s" for costs in (measured, against))
    wall = _spread([one.seconds / other.seconds for one, other in pairs])
    return _row(what, *seconds, wall, _spread([one.cpu_seconds / other.cpu_seconds for one, other in pairs]), target)


def sized(what: str, target: str, unit: str, measured: float, against: float = 0) -> str:
    baseline = (f"{against:.4g} {unit}", f"{measured / against:.2f}") if against else ("", "")
    return _row(what, f"{measured:.4g} {unit}", *baseline, "", target)


def _spread(ratios: Sequence[float]) -> str:
    return f"{median(ratios):.2f}" + (f" ({min(ratios):.2f} to {max(ratios):.2f})" if len(ratios) > 1 else "")


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def run(*command: str | Path, stdin: str = "", may_fail: bool = False, env: Mapping[str, str] | None = None) -> Cost:
    with (
        tempfile.TemporaryFile("w+") as given,
        tempfile.TemporaryFile("w+") as output,
        tempfile.TemporaryFile("w+") as errors,
    ):
        given.write(stdin)
        given.seek(0)
        start, cpu_at_start = time.monotonic(), _machines_cpu_seconds()
        process = subprocess.Popen(command, stdin=given, stdout=output, stderr=errors, env=env)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.monotonic() - start, status
        cpu_seconds = _machines_cpu_seconds() - cpu_at_start
        output.seek(0)
        errors.seek(0)
        if status and not may_fail:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{output.read()[-3000:]}{errors.read()[-3000:]}")
        peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Cost(seconds, cpu_seconds, peak_bytes / 1e6, output.read())


def _machines_cpu_seconds() -> float:
    times = psutil.cpu_times()
    return times.user + times.nice + times.system
