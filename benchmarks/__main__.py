import os

import click

from benchmarks.figures import HEADER
from benchmarks.in_sandbox import sandbox_rows
from benchmarks.offline import offline_rows
from benchmarks.teams import team_rows
from kubeflow_eks.sandbox.workspace import real_kubernetes_plugin


@click.command()
@click.option("--repeats", type=click.IntRange(1), default=3, show_default=True, help="Rounds of each pair.")
@click.option("--slow", is_flag=True, help="Add the preview's and the installs' rows.")
@click.option("--only", type=click.Choice(["offline", "sandbox", "teams"]))
def bench(repeats: int, slow: bool, only: str | None) -> None:
    """Print each figure beside its baseline, as Markdown."""
    if only != "offline" and not real_kubernetes_plugin():
        raise click.ClickException("This needs Pulumi's own Kubernetes plugin: run `make kubernetes-plugin`.")
    os.environ["KUBEFLOW_EKS_SOURCES"] = "upstream"
    click.echo(HEADER)
    parts = {
        # First, while this process is small: on Linux a child's peak memory starts at its parent's.
        "teams": team_rows(repeats),
        "offline": offline_rows(repeats),
        "sandbox": sandbox_rows(repeats) if slow or only == "sandbox" else (),
    }
    for name, rows in parts.items():
        for row in rows if only in (None, name) else ():
            click.echo(row)


bench()
