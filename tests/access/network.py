"""Kubernetes' Services and ingress NetworkPolicies, over a plan's objects."""

from dataclasses import dataclass

from kubeflow_eks.review.order.admission import matches
from tests.access.pods import pod_of, workload_of, workloads_of
from tests.stacks import object_of, objects_of


@dataclass(frozen=True)
class Pod:
    namespace: str
    account: str
    labels: dict

    @property
    def identity(self):
        return f"{self.namespace}/{self.account}"


def pod_named(plan, name, namespace="kubeflow"):
    return _pod(workload_of(plan, name, namespace))


def behind(plan, namespace, service, port):
    """The pod that answers at a Service's port, and the pod's own port."""
    spec = object_of(plan, "Service", service, namespace)["spec"]
    (workload,) = (
        item
        for item in workloads_of(plan)
        if item["metadata"]["namespace"] == namespace and spec["selector"].items() <= _pod(item).labels.items()
    )
    (target,) = (entry.get("targetPort", port) for entry in spec["ports"] if entry["port"] == port)
    named = {
        entry.get("name"): entry["containerPort"]
        for container in pod_of(workload)["containers"]
        for entry in container.get("ports") or ()
    }
    return _pod(workload), named[target] if isinstance(target, str) else target


def reaches(plan, source, target, port):
    """A `source` of None is outside the cluster: the control plane, or the load balancer."""
    policies = [
        item["spec"]
        for item in objects_of(plan, "NetworkPolicy")
        if item["metadata"]["namespace"] == target.namespace and matches(item["spec"]["podSelector"], target.labels)
    ]
    assert all(policy["policyTypes"] == ["Ingress"] for policy in policies)
    # A named port counts for nothing: the VPC CNI does not promise to resolve one.
    return not policies or any(
        (not rule.get("ports") or port in [entry["port"] for entry in rule["ports"]])
        and (not rule.get("from") or any(_is_peer(plan, peer, source, target.namespace) for peer in rule["from"]))
        for policy in policies
        for rule in policy.get("ingress", ())
    )


def _is_peer(plan, peer, source, namespace):
    assert "ipBlock" not in peer
    if source is None:
        return False
    labels = object_of(plan, "Namespace", source.namespace)["metadata"].get("labels", {})
    labels = labels | {"kubernetes.io/metadata.name": source.namespace}
    where = peer.get("namespaceSelector", {"matchLabels": {"kubernetes.io/metadata.name": namespace}})
    return matches(where, labels) and matches(peer.get("podSelector", {}), source.labels)


def _pod(workload):
    labels = workload["spec"]["template"].get("metadata", {}).get("labels", {})
    return Pod(workload["metadata"]["namespace"], pod_of(workload).get("serviceAccountName", "default"), labels)
