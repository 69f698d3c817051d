"""Prod with 200 teams, against the same stack file at the last release. Each runs in a sandbox of its own."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import chdir, suppress
from itertools import count
from pathlib import Path

import yaml

from benchmarks.figures import COMMAND, PROD, Cost, interleaved, run, sized, timed
from benchmarks.running import SAVING_ONCE, Running, own_sandbox

_MANY = 200
_LAST_RELEASE = "8d8585a"
_SECRET = "teams/t{}/hf"


def team_rows(rounds: int) -> Iterator[str]:
    with own_sandbox() as now, own_sandbox() as released:
        plan = run(COMMAND, "plan", "--file", _with_teams(_MANY, now.scratch))
        yield sized("Memory of `plan` at 200 teams", "450 MB", "MB", plan.megabytes)

        sizes = [_kilobytes_for_each_team(now, Path.cwd()), _kilobytes_for_each_team(released, _checkout(released))]
        yield sized(f"State for each team, against {_LAST_RELEASE}", "160 KB", "KB", *sizes)
        ours, theirs = count(_MANY + 1), count(_MANY + 1)
        additions = interleaved(rounds, lambda: _up(now, next(ours)), lambda: _up(released, next(theirs)))
        yield timed(f"Adding a team at 200 teams, against {_LAST_RELEASE}", "0.8", *additions)


def _checkout(sandbox: Running) -> Path:
    """A program imports the packages beside it, so this tree's sandbox runs that release's own code."""
    (folder := sandbox.scratch / "released").mkdir()
    archive = subprocess.run(["git", "archive", _LAST_RELEASE], stdout=subprocess.PIPE, check=True)
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
    return folder


def _kilobytes_for_each_team(sandbox: Running, project: Path) -> float:
    with chdir(project):
        sandbox.deploy(_with_teams(1, sandbox.scratch))
    with_one = sandbox.state_megabytes()
    # Saving the whole state at each of thousands of steps would take far longer than the rest of the benchmark.
    _up(sandbox, _MANY, *SAVING_ONCE)
    return (sandbox.state_megabytes() - with_one) * 1000 / (_MANY - 1)


def _up(sandbox: Running, teams: int, *variables: str) -> Cost:
    # Without its secret, each team's ExternalSecret would be tried again and again, and compete for the processor.
    secrets = sandbox.aws.client("secretsmanager")
    for number in range(teams):
        with suppress(secrets.exceptions.ResourceExistsException):
            secrets.create_secret(Name=_SECRET.format(number), SecretString="token")
    sandbox.run("pulumi", "config", "set", "--plaintext", "kubeflow-eks:teams", json.dumps(_teams(teams)))
    return sandbox.run("env", *variables, "pulumi", "up", "--yes", "--skip-preview")


def _teams(teams: int) -> dict[str, object]:
    return {
        f"t{number}": {
            "owner": f"lead-{number}@example.com",
            "members": [f"engineer-{number}@example.com"],
            "secrets": {"hf-token": _SECRET.format(number)},
            "buckets": [{"name": "acme-lake", "prefix": f"t{number}/"}],
            "tags": {"cost-center": f"t{number}"},
        }
        for number in range(teams)
    }


def _with_teams(teams: int, scratch: Path) -> Path:
    document = yaml.safe_load(PROD.read_bytes())
    # The sandbox has no autoscaler, and each team runs four pods.
    document["config"]["kubeflow-eks:nodeGroups"] = {"general": {"instanceTypes": ["m6i.8xlarge"], "min": 6, "max": 6}}
    document["config"]["kubeflow-eks:teams"] = _teams(teams)
    (folder := scratch / f"{teams}-teams").mkdir()
    (folder / PROD).write_text(yaml.safe_dump(document), encoding="utf-8")
    return folder / PROD
