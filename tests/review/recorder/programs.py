"""Plans of programs that a user might write."""

import shutil
from textwrap import dedent

from kubeflow_eks.review.recorder import record
from tests.stacks import NO_APP, PROJECT, config_of

IMPORTS = "import json, pulumi, pulumi_aws as aws, pulumi_kubernetes as k8s\n"
PLATFORM = "from kubeflow_eks.api import *\nplatform = build_platform()\n"


def write_project(folder, *parts):
    (folder / "__main__.py").write_text(IMPORTS + "".join(map(dedent, parts)))
    shutil.copy(PROJECT / "Pulumi.dev.yaml", folder)
    return folder


def plan_with(folder, *parts, **options):
    config = config_of(apps=NO_APP | {"pipelines": True})
    return record(config, "dev", "outlines", project=write_project(folder, *parts), **options)


def named(plan, name):
    (resource,) = (resource for resource in plan.resources if resource.name == name)
    return resource


def gaps(plan):
    return [warning.partition(": could not be checked")[0] for warning in plan.unchecked]
