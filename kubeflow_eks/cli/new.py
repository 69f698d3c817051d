"""`kubeflow-eks new`."""

from pathlib import Path

import click


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def new(folder: Path) -> None:
    """Make a project of your own in DIR. It uses the installed package, so there is no fork to maintain.

    \b
    Example:
      kubeflow-eks new ml-platform
    """
    from kubeflow_eks.new_project import create_project

    for warning in create_project(folder):
        click.echo(f"Warning: {warning}", err=True)
    click.echo(f"Made a project in {folder}. Its README.md has the next steps.")
