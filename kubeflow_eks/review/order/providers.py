"""Each Kubernetes resource says which cluster it is for."""

from collections.abc import Iterator

from kubeflow_eks.findings import Finding
from kubeflow_eks.review.order.need import label
from kubeflow_eks.review.plan import Plan

_CHOICES = {"kubeconfig", "context", "renderYamlToDirectory"}


def stray_resources(plan: Plan) -> Iterator[Finding]:
    for resource in plan.resources:
        if resource.type.startswith("kubernetes:") and not resource.is_group:
            provider = plan.by_urn.get(resource.provider)
            if not (provider and provider.inputs.keys() & _CHOICES):
                problem = "has no provider with a kubeconfig, so it would go to whichever cluster the shell points at"
                yield Finding(label(resource), problem, "Pass `opts=platform.in_cluster()`.")
