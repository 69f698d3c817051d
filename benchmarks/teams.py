"""Prod with 200 teams against prod with 20, each in a sandbox of its own. Linear growth would be a ratio of 10."""

import json
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path

import yaml

from benchmarks.figures import COMMAND, PROD, Cost, interleaved, run, sized, timed
from benchmarks.running import SAVING_ONCE, Running, own_sandbox

_FEW, _MANY = 20, 200


def team_rows(rounds: int) -> Iterator[str]:
    with own_sandbox() as large, own_sandbox() as small:
        files = [_with_teams(teams, large.scratch) for teams in (_MANY, _FEW)]
        plans = interleaved(rounds, *(partial(run, COMMAND, "plan", "--file", file) for file in files))
        yield timed("200 teams against 20: `plan`", "", *plans)
        yield sized("The same: memory", "under 500 MB", "MB", *(max(c.megabytes for c in costs) for costs in plans))

        for sandbox in (large, small):
            sandbox.deploy(_with_teams(1, sandbox.scratch))
        # Only to get there. Saving the whole state at each of thousands of steps would take far longer than the rest.
        _up(large, _MANY, *SAVING_ONCE)
        _up(small, _FEW, *SAVING_ONCE)
        yield sized("The same: state", "", "MB", large.state_megabytes(), small.state_megabytes())
        yield timed("The same: a preview with no change", "", *interleaved(rounds, large.preview, small.preview))
        many, few = count(_MANY + 1), count(_FEW + 1)
        additions = interleaved(rounds, lambda: _up(large, next(many)), lambda: _up(small, next(few)))
        yield timed("The same: an `up` that adds one team", "2.5", *additions)


def _up(sandbox: Running, teams: int, *variables: str) -> Cost:
    sandbox.run("pulumi", "config", "set", "--plaintext", "kubeflow-eks:teams", json.dumps(_teams(teams)))
    return sandbox.run("env", *variables, "pulumi", "up", "--yes", "--skip-preview")


def _teams(teams: int) -> dict[str, object]:
    return {
        f"t{number}": {
            "owner": f"lead-{number}@example.com",
            "members": [f"engineer-{number}@example.com"],
            "secrets": {"hf-token": f"teams/t{number}/hf"},
            "buckets": [{"name": "acme-lake", "prefix": f"t{number}/"}],
            "tags": {"cost-center": f"t{number}"},
        }
        for number in range(teams)
    }


def _with_teams(teams: int, scratch: Path) -> Path:
    document = yaml.safe_load(PROD.read_bytes())
    # The sandbox has no autoscaler, and each team runs a pod.
    document["config"]["kubeflow-eks:nodeGroups"] = {"general": {"min": 9, "max": 9}}
    document["config"]["kubeflow-eks:teams"] = _teams(teams)
    (folder := scratch / f"{teams}-teams").mkdir()
    (folder / PROD).write_text(yaml.safe_dump(document), encoding="utf-8")
    return folder / PROD
