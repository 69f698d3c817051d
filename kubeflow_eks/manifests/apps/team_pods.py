"""Who reaches a team's pods, beyond those whom its Profile admits."""

from kubeflow_eks.manifests import placeholders
from kubeflow_eks.manifests.documents import Object
from kubeflow_eks.manifests.policies import authorization_policy, claim, request_authentication

API_AUDIENCE = "https://kubernetes.default.svc"
# With `Authorization`, a sidecar would refuse every other bearer token, such as the key of a team's own API.
TOKEN_HEADER = "kubeflow-token"

# The Profile controller opens these on every port to every caller, for Knative's sake.
_OPEN_PATHS = ["/healthz", "/metrics", "/wait-for-drain"]
_NOTEBOOK_AND_TENSORBOARD_PORTS = ["8888", "6006"]


def team_objects(team: str) -> list[Object]:
    """Steps and training jobs have no sidecar to vouch for them, so they show their token."""
    issuer = {
        "issuer": placeholders.CLUSTER_ISSUER,
        "audiences": [API_AUDIENCE],
        "fromHeaders": [{"name": TOKEN_HEADER}],
    }
    strangers = {
        "from": [{"source": {"notNamespaces": [team]}}],
        "to": [{"operation": {"ports": _NOTEBOOK_AND_TENSORBOARD_PORTS, "paths": _OPEN_PATHS}}],
    }
    return [
        request_authentication(team, "kubeflow-pod-tokens", [issuer]),
        authorization_policy(team, "kubeflow-pod-tokens", [{"when": token_of(team, API_AUDIENCE)}]),
        authorization_policy(team, "kubeflow-private-metrics", [strangers], action="DENY"),
    ]


def token_of(team: str, *audiences: str) -> list[Object]:
    """The conditions that a token of any of the team's service accounts meets."""
    subjects = f"system:serviceaccount:{team}:*"
    return [claim("iss", placeholders.CLUSTER_ISSUER), claim("aud", *audiences), claim("sub", subjects)]
