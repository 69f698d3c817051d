"""Follows an object that is not ready to whatever it waits for, and on to the root cause."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from kubeflow_eks.manifests.documents import Object
from kubeflow_eks.manifests.objects import dig, key_of
from kubeflow_eks.operate.live_objects import condition, holds, is_going, kubectl_name, labels_of, named
from kubeflow_eks.operate.status import pods, secrets, volumes
from kubeflow_eks.operate.status.causes import Cause, Causes, cause, through
from kubeflow_eks.operate.status.snapshot import Snapshot

WORKLOADS = ("Deployment", "StatefulSet", "DaemonSet")

_CALLED_WEBHOOK = re.compile(r'failed calling webhook "([^"]+)"')
_LEFT_IN_NAMESPACE = ("NamespaceFinalizersRemaining", "NamespaceContentRemaining", "NamespaceDeletionDiscoveryFailure")
_PUT_BACK = "Run `pulumi up`. If it was deleted by hand, `kubeflow-eks status --drift` says how to put it back."


@dataclass(frozen=True)
class Diagnosis:
    cluster: Snapshot
    _path: frozenset[str] = frozenset()
    """Needs can form a ring: a webhook that is down may refuse its own pod."""

    def causes(self, item: Object | None) -> list[Cause]:
        """Empty for what is healthy, and for a kind that has no readiness."""
        if item is None or key_of(item) in self._path:
            return []
        examine = _leaving if is_going(item) and item["kind"] != "Pod" else _BY_KIND.get(item["kind"])
        found = examine(replace(self, _path=self._path | {key_of(item)}), item) if examine else ()
        return [each if each.chain[0] == named(item) else through(item, [each])[0] for each in found]

    def of_controller(self, namespace: str, name: str) -> list[Cause]:
        """Why this Deployment does no work. Empty while any of its pods is ready."""
        deployment = self.cluster.get("Deployment", namespace, name)
        if deployment is None:
            return [cause(f"Deployment {namespace}/{name}", "does not exist", _PUT_BACK)]
        if dig(deployment, "status", "readyReplicas"):
            return []
        if deployment["spec"].get("replicas") == 0:
            fix = f"Run `kubectl scale {kubectl_name(deployment)} --replicas=1`."
            return [cause(deployment, "is scaled to zero", fix)]
        return self.causes(deployment)

    def of_refusal(self, message: str) -> list[Cause]:
        """The causes behind an error that names a webhook which could not be called."""
        called = _CALLED_WEBHOOK.findall(message)
        return [
            each
            for configuration in self.cluster.all("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
            if any(webhook["name"] in called for webhook in configuration.get("webhooks", ()))
            for each in self.causes(configuration)
        ]


def _workload(diagnosis: Diagnosis, workload: Object) -> Causes:
    cluster, status = diagnosis.cluster, workload.get("status", {})
    if workload["kind"] == "DaemonSet":
        wanted, ready = status.get("desiredNumberScheduled", 0), status.get("numberReady", 0)
    else:
        wanted, ready = workload["spec"].get("replicas", 1), status.get("readyReplicas", 0)
    owners = [workload]
    if workload["kind"] == "Deployment":
        owners = [each for each in cluster.owned_by(workload, "ReplicaSet") if each["spec"].get("replicas")]
    found = [each for owner in owners for pod in cluster.owned_by(owner, "Pod") for each in diagnosis.causes(pod)]
    # During a rollout the old pods are ready, and only the new ReplicaSet knows that its own are refused.
    refusals = [condition(owner, "ReplicaFailure").get("message") for owner in owners]
    if workload["kind"] != "Deployment" and ready < wanted and not found:
        refusals = [cluster.warning(workload, "FailedCreate")]
    for message in filter(None, refusals):
        found += _refused(diagnosis, workload, message)
    if ready < wanted and not found:
        found = [cause(workload, f"has {ready} of {wanted} pods ready", _describe(workload))]
    yield from found


def _job(diagnosis: Diagnosis, job: Object) -> Causes:
    if holds(job, "Complete"):
        return
    attempts = sorted(diagnosis.cluster.owned_by(job, "Pod"), key=lambda pod: pod["metadata"]["creationTimestamp"])
    if holds(job, "Failed"):
        fix = f"Read `kubectl logs {kubectl_name(job)}`, mend the cause, and run `pulumi up`."
        yield cause(job, f"has failed: {condition(job, 'Failed').get('message', '')}", fix)
    elif attempts:
        yield from diagnosis.causes(attempts[-1])
    elif message := diagnosis.cluster.warning(job, "FailedCreate"):
        yield from _refused(diagnosis, job, message)


def _refused(diagnosis: Diagnosis, workload: Object, message: str) -> list[Cause]:
    fix = "Change the pod with `patches`, or the rule that refuses it."
    if "exceeded quota" in message:
        fix = f"Raise `teams.{workload['metadata']['namespace']}.quota`, or stop some of the team's pods."
    elif "serviceaccount" in message and "not found" in message:
        fix = _PUT_BACK
    elif _CALLED_WEBHOOK.search(message):
        fix = "Kubernetes tries again by itself. If this lasts, check that the control plane can reach the nodes."
    return diagnosis.of_refusal(message) or [cause(workload, f"cannot make its pods: {message}", fix)]


def _webhooks(diagnosis: Diagnosis, configuration: Object) -> Causes:
    """One that fails open stops nothing."""
    closed = [each for each in configuration.get("webhooks", ()) if each.get("failurePolicy", "Fail") == "Fail"]
    services = filter(None, (dig(each, "clientConfig", "service") for each in closed))
    for namespace, name in sorted({(service["namespace"], service["name"]) for service in services}):
        yield from _backend(diagnosis, namespace, name)


def _backend(diagnosis: Diagnosis, namespace: str, name: str) -> list[Cause]:
    cluster, service = diagnosis.cluster, diagnosis.cluster.get("Service", namespace, name)
    fix = f"{_PUT_BACK} If its program is gone for good, delete the webhook's configuration."
    if service is None:
        return [cause(f"Service {namespace}/{name}", "does not exist, so its webhook refuses every request", fix)]
    selector = service["spec"].get("selector")
    if not selector or any(holds(pod, "Ready") for pod in cluster.pods(namespace, selector)):
        return []
    found = [
        each
        for deployment in cluster.all("Deployment", namespace=namespace)
        if selector.items() <= labels_of(deployment["spec"]["template"]).items()
        for each in diagnosis.of_controller(namespace, deployment["metadata"]["name"])
    ]
    return through(service, found) or [cause(service, "has no ready pod, so its webhook refuses every request", fix)]


def _profile(diagnosis: Diagnosis, profile: Object) -> Causes:
    if profile["metadata"].get("finalizers"):
        return
    said = " ".join(each.get("message", "") for each in dig(profile, "status", "conditions") or ())
    fix = "Read `kubectl logs deployment/profiles-deployment -n kubeflow -c manager`."
    yield from diagnosis.of_controller("kubeflow", "profiles-deployment") or [
        cause(profile, f"has not been set up. {said}", fix)
    ]


def _leaving(diagnosis: Diagnosis, item: Object) -> Causes:
    said = [condition(item, each)["message"] for each in (*_LEFT_IN_NAMESPACE, "Terminating") if holds(item, each)]
    waits = "; ".join(said) or f"it has the finalizers {', '.join(item['metadata'].get('finalizers', ())) or 'none'}"
    fix = "If this lasts, a finalizer has lost its controller. See `kubeflow-eks docs troubleshooting`."
    yield cause(item, f"is being deleted, and waits: {waits}", fix)


def _node(diagnosis: Diagnosis, node: Object) -> Causes:
    if not holds(node, "Ready"):
        fix = (
            "A new node takes a few minutes. If this lasts, open a shell on it as `kubeflow-eks docs operations` shows."
        )
        yield cause(node, f"is not ready: {condition(node, 'Ready').get('message', 'it has not reported')}", fix)


def _describe(item: Object) -> str:
    return f"It may still be starting. If this lasts, read `kubectl describe {kubectl_name(item)}`."


_BY_KIND: dict[str, Callable[[Diagnosis, Object], Causes]] = {
    **dict.fromkeys(WORKLOADS, _workload),
    "Job": _job,
    "Pod": pods.of_pod,
    "PersistentVolumeClaim": volumes.of_claim,
    "ExternalSecret": secrets.of_external_secret,
    "ClusterSecretStore": secrets.of_store,
    "Certificate": secrets.of_certificate,
    "MutatingWebhookConfiguration": _webhooks,
    "ValidatingWebhookConfiguration": _webhooks,
    "Profile": _profile,
    "Node": _node,
}
