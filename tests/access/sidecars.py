"""Which pods the mesh guards, and whether it knows who calls them."""

import json

from tests.access.mesh import ROOT_NAMESPACE, Refused, Request, admits, authenticated
from tests.access.stack import TEAMS
from tests.stacks import object_of, objects_of


def has_proxy(plan, pod):
    if _is_gateway(pod):
        return True
    namespace = object_of(plan, "Namespace", pod.namespace)["metadata"].get("labels", {})
    default = "true" if namespace.get("istio-injection") == "enabled" else "false"
    return pod.labels.get("sidecar.istio.io/inject", default) == "true"


def mesh_admits(plan, source, target, *, by_pod_address=False, **request):
    """A caller has an identity only over mutual TLS, which its proxy uses only for a Service that it can see."""
    known = not by_pod_address and has_proxy(plan, source) and _sees(plan, source, target.namespace)
    policies = [*objects_of(plan, "AuthorizationPolicy"), *map(_profiles_policy, TEAMS)]
    call = Request(caller=source.identity if known else "", **request)
    return not has_proxy(plan, target) or admits(policies, target.namespace, target.labels, call)


def received(plan, target, caller="", **request):
    """The headers that a pod gets through its sidecar, or the status of the refusal. A token is its claims, as JSON."""
    objects = [*objects_of(plan), *map(_profiles_policy, TEAMS)]
    try:
        call = authenticated(objects, target.namespace, target.labels, Request(caller=caller, **request), json.loads)
    except Refused as refusal:
        return refusal.status
    return call.headers if admits(objects, target.namespace, target.labels, call) else 403


def _is_gateway(pod):
    return pod.labels.get("istio") in ("ingressgateway", "cluster-local-gateway")


def _sees(plan, pod, namespace):
    own = (
        item
        for item in objects_of(plan, "Sidecar")
        if item["metadata"]["namespace"] == pod.namespace
        and item["spec"].get("workloadSelector", {}).get("labels", {}).items() <= pod.labels.items()
    )
    (egress,) = next(own, object_of(plan, "Sidecar", "default", ROOT_NAMESPACE))["spec"]["egress"]
    seen = {pod.namespace if host == "./*" else host.removesuffix("/*") for host in egress["hosts"]}
    return _is_gateway(pod) or not seen.isdisjoint({namespace, "*"})


def _profiles_policy(team):
    """What the Profile controller adds to a team's namespace."""

    def from_accounts(*accounts):
        return {"from": [{"source": {"principals": [f"cluster.local/ns/{account}" for account in accounts]}}]}

    owner = {"key": "request.headers[kubeflow-userid]", "values": [TEAMS[team]["owner"]]}
    kernels = {"operation": {"methods": ["GET"], "paths": ["*/api/kernels"]}}
    rules = [
        from_accounts("istio-system/sa/istio-ingressgateway-service-account", "kubeflow/sa/ml-pipeline-ui")
        | {"when": [owner]},
        {"when": [{"key": "source.namespace", "values": [team]}]},
        {"to": [{"operation": {"paths": ["/healthz", "/metrics", "/wait-for-drain"]}}]},
        from_accounts("kubeflow/sa/notebook-controller-service-account") | {"to": [kernels]},
    ]
    return {"kind": "AuthorizationPolicy", "metadata": {"namespace": team}, "spec": {"rules": rules}}
