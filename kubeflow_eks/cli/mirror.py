"""`kubeflow-eks mirror`."""

from collections.abc import Sequence
from pathlib import Path

import click


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--skip",
    multiple=True,
    type=click.Choice(["sources", "tools", "plugins", "libraries"]),
    help="Leave out a part. Repeat it for more.",
)
@click.option("--plugin-server", metavar="URL", help="Download Pulumi's plugins from this server.")
def mirror(folder: Path, skip: Sequence[str], plugin_server: str | None) -> None:
    """Fill DIR with all that a deploy downloads. It serves a machine of this kind that has no internet.

    \b
    Examples:
      kubeflow-eks mirror /srv/kubeflow-mirror
      kubeflow-eks mirror /srv/kubeflow-mirror --skip libraries
    """
    from kubeflow_eks.operate.mirror import fill_mirror

    for added in fill_mirror(folder.absolute(), skip, plugin_server):
        click.echo(added)
    click.echo(
        f"Carry {folder} across, and name it in KUBEFLOW_EKS_MIRROR. `kubeflow-eks docs networks` has the steps."
    )
