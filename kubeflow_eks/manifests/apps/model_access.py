"""Who may call a model.

Knative's local gateway is plain HTTP, so a caller shows a token. A request then goes to the model's pod, or to the
activator, which all teams share. Each of the two checks the token and removes it.
"""

from collections.abc import Iterator, Mapping, Sequence
from string import ascii_lowercase

from kubeflow_eks.manifests import placeholders
from kubeflow_eks.manifests.apps.addresses import lowered, lowering
from kubeflow_eks.manifests.apps.gateway_policies import CI_AUDIENCE
from kubeflow_eks.manifests.apps.team_people import CALLER_HEADER, editors
from kubeflow_eks.manifests.apps.team_pods import API_AUDIENCE, token_of
from kubeflow_eks.manifests.documents import Object
from kubeflow_eks.manifests.objects import Objects, new
from kubeflow_eks.manifests.policies import authorization_policy, claim, header, principal, request_authentication
from kubeflow_eks.settings import Settings

_KNATIVE = "knative-serving"
_ACTIVATOR = {"app": "activator"}
_ACTIVATOR_PORTS = ["8012", "8013", "8112"]
_QUEUE_PROXY_PORTS = ["8012", "8013"]
_TEAM_HEADER = "knative-serving-namespace"


def confine(knative: Objects) -> None:
    # The activator then calls a model through its Service, with mutual TLS, so the model knows who calls.
    knative.get("ConfigMap", "config-network")["data"]["mesh-compatibility-mode"] = "enabled"
    egress = {"workloadSelector": {"labels": _ACTIVATOR}, "egress": [{"hosts": ["*/*"]}]}
    knative.add(new("networking.istio.io/v1", "Sidecar", _KNATIVE, "activator", spec=egress))
    # The activator answers these itself. The autoscaler sends one, with two slashes, before it scales a model to zero.
    probes = {"operation": {"methods": ["GET"], "paths": ["/healthz", "//healthz"]}}
    knative.get("AuthorizationPolicy", "activator-service")["spec"]["rules"] = [
        {"to": [{"operation": {"notPorts": _ACTIVATOR_PORTS}}]},
        {"to": [probes], "when": [header("k-network-probe", "*")]},
    ]
    # With an empty revision, it would go by the request's host, to any team. Istio's `*` matches an empty header too.
    # https://github.com/knative/serving/blob/knative-v1.22.0/pkg/activator/handler/context_handler.go#L63
    named = [f"{letter}*" for letter in ascii_lowercase]
    by_host = [header(_TEAM_HEADER, "*"), {"key": "request.headers[knative-serving-revision]", "notValues": named}]
    refusal = {"to": [{"operation": {"ports": _ACTIVATOR_PORTS}}], "when": by_host}
    knative.add(authorization_policy(_KNATIVE, "name-a-revision", [refusal], _ACTIVATOR, "DENY"))
    issuers: list[Object] = [
        {
            "issuer": placeholders.LOGIN_ISSUER,
            "audiences": [placeholders.LOGIN_CLIENT_ID],
            "outputClaimToHeaders": [{"claim": "email", "header": CALLER_HEADER}],
        },
        # Each team's rules name the audiences.
        {"issuer": placeholders.CLUSTER_ISSUER},
    ]
    checking = {part: {"component": part} for part in ("predictor", "transformer", "explainer")}
    for name, pods in (checking | {"activator": _ACTIVATOR}).items():
        # In Istio's own namespace, these select pods in every other.
        knative.add(request_authentication("istio-system", f"{name}-tokens", issuers, pods))
        knative.add(lowering(f"{name}-addresses", pods, CALLER_HEADER))


def team_objects(team: str, settings: Settings, directory: Mapping[str, Sequence[str]]) -> Iterator[Object]:
    """The Profile's own policy lets no request through Knative reach a model."""
    to_model = [{"operation": {"ports": _QUEUE_PROXY_PORTS}}]
    if not settings.apps.kserve.is_confined:
        # From anyone: the activator calls a pod's own address, so without mutual TLS and with no identity to match.
        yield authorization_policy(team, "allow-knative", [{"to": to_model}])
        return
    others = settings.teams[team].model_callers
    people = {lowered(person) for name in (team, *others) for person in editors(settings.teams[name], directory)}
    callers = [
        [claim("iss", placeholders.LOGIN_ISSUER), header(CALLER_HEADER, *sorted(people))],
        token_of(team, API_AUDIENCE, CI_AUDIENCE),
        *(token_of(other, _audience(team)) for other in others),
    ]
    activator = {"from": [{"source": {"principals": [principal(_KNATIVE, "activator")]}}]}
    rules = [{"to": to_model} | rule for rule in (activator, *({"when": each} for each in callers))]
    yield authorization_policy(team, "allow-knative", rules)

    neighbours = [{"key": "source.namespace", "values": [team]}]
    rules = [{"when": [header(_TEAM_HEADER, team), *each]} for each in (*callers, neighbours)]
    yield authorization_policy(_KNATIVE, f"models-of-{team}", rules, _ACTIVATOR)
    yield from (_token_for(team, name) for name, other in settings.teams.items() if team in other.model_callers)


def _audience(owner: str) -> str:
    """A model's owner could capture a caller's token, so it opens that owner's models and nothing else."""
    return f"kubeflow-models/{owner}"


def _token_for(caller: str, owner: str) -> Object:
    name = f"models-of-{owner}"
    token = {"serviceAccountToken": {"audience": _audience(owner), "expirationSeconds": 3600, "path": "token"}}
    spec = {
        "desc": f"Call the models of {owner}",
        "selector": {"matchLabels": {name: "true"}},
        "volumes": [{"name": name, "projected": {"sources": [token]}}],
        "volumeMounts": [{"name": name, "mountPath": f"/var/run/secrets/models/{owner}", "readOnly": True}],
    }
    return new("kubeflow.org/v1alpha1", "PodDefault", caller, name, spec=spec)
