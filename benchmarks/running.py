"""A sandbox of the benchmarks' own, and what can be measured of its stack."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.figures import COMMAND, Cost, run
from kubeflow_eks.sandbox.cluster.aws import Aws
from kubeflow_eks.sandbox.environment import environment
from kubeflow_eks.sandbox.state import Folders, Sandbox

SAVING_ONCE = ("PULUMI_EXPERIMENTAL=true", "PULUMI_SKIP_CHECKPOINTS=true")
"""With these variables, Pulumi writes its state at the end, and not twice for each resource."""


@dataclass(frozen=True)
class Running:
    scratch: Path

    @property
    def folders(self) -> Folders:
        return Folders(self.scratch / "sandbox")

    @property
    def record(self) -> Sandbox:
        sandbox = Sandbox.find(self.folders)
        assert sandbox
        return sandbox

    @property
    def aws(self) -> Aws:
        return Aws(self.record.aws_endpoint, self.record.region)

    def command(self, *arguments: str | Path) -> Cost:
        return run(
            COMMAND, "sandbox", *arguments, env=os.environ | {"KUBEFLOW_EKS_SANDBOX": str(self.scratch / "sandbox")}
        )

    def deploy(self, stack_file: Path) -> Cost:
        return self.command("up", "--file", stack_file)

    def run(self, *command: str | Path, stdin: str = "", may_fail: bool = False) -> Cost:
        """Not through `sandbox run`, whose own start would be timed too."""
        return run(*command, stdin=stdin, may_fail=may_fail, env=environment(self.record))

    def preview(self) -> Cost:
        return self.run("pulumi", "preview", "--expect-no-changes")

    def state_megabytes(self) -> float:
        (stored,) = self.folders.backend.rglob("stacks/**/prod.json")
        return stored.stat().st_size / 1e6


@contextmanager
def own_sandbox() -> Iterator[Running]:
    with tempfile.TemporaryDirectory() as scratch:
        sandbox = Running(Path(scratch))
        try:
            yield sandbox
        finally:
            sandbox.command("down")
