"""Renders a chart with the pinned Helm."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from kubeflow_eks import tools
from kubeflow_eks.manifests.documents import Object, load_objects
from kubeflow_eks.programs import run_program

DROPPED_BY_HELM = "<no value>"
"""Go's templates print this for what is missing, so Helm removes it from all that it renders."""
DISGUISE = "<no_value_>"


class HelmError(Exception):
    pass


def helm(*arguments: str | Path, stdin: str = "") -> str:
    finished = run_program(tools.HELM.program("helm"), *arguments, stdin=stdin)
    if finished.returncode:
        words = finished.stderr.partition("Error: ")[2] or finished.stderr
        raise HelmError(" ".join(words.partition("Use --debug")[0].split()))
    return finished.stdout


def rendered(name: str, chart: Path, namespace: str, values: Mapping[str, Any], *flags: str) -> list[Object]:
    given = json.dumps(values, ensure_ascii=False).replace(DROPPED_BY_HELM, DISGUISE)
    text = helm("template", name, chart, f"--namespace={namespace}", "--values=-", *flags, stdin=given)
    try:
        # Without the brackets, which a template's JSON escapes.
        return load_objects(text.replace(DISGUISE[1:-1], DROPPED_BY_HELM[1:-1]))
    except yaml.YAMLError as error:
        raise HelmError(" ".join(str(error).split())) from None
