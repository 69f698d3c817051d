"""A team's Namespace, its Profile, and the release to which each app adds what it needs there."""

from collections.abc import Iterable

from kubeflow_eks.manifests.app import App
from kubeflow_eks.manifests.catalog import Catalog
from kubeflow_eks.manifests.foundations.addresses import lowered
from kubeflow_eks.manifests.helpers import placeholders
from kubeflow_eks.manifests.helpers.documents import Object
from kubeflow_eks.manifests.helpers.network_policies import TEAM_LABEL, TEAM_VALUE
from kubeflow_eks.manifests.helpers.objects import Objects, annotate, dig, new
from kubeflow_eks.manifests.helpers.ownership import PATCH
from kubeflow_eks.manifests.helpers.policies import RBAC, ROLE_ANNOTATION, authorization_policy, role_binding
from kubeflow_eks.manifests.layout import Layout
from kubeflow_eks.manifests.teams.secrets import pulling
from kubeflow_eks.settings import Settings
from kubeflow_eks.settings.models.teams import QuotaSettings, TeamSettings

EDITOR = "default-editor"
DEFAULT_ACCOUNT = "default"
OWNERS_BINDING = "namespaceAdmin"

# The Profile controller adds all but the last itself, though only after the team's first pod has started.
_NAMESPACE_LABELS = {
    TEAM_LABEL: TEAM_VALUE,
    "katib.kubeflow.org/metrics-collector-injection": "enabled",
    "pipelines.kubeflow.org/enabled": "true",
    "pod-security.kubernetes.io/enforce": "baseline",
    "serving.kubeflow.org/inferenceservice": "enabled",
    "istio-injection": "enabled",
}
# Each of these would publish a pod past the sign-in.
_NO_WAY_AROUND_THE_GATEWAY = ("services.loadbalancers", "services.nodeports", "count/ingresses.networking.k8s.io")


def add_to(layout: Layout, catalog: Catalog, settings: Settings) -> None:
    dashboard = layout.releases["dashboard"]
    dashboard.add(_no_other_teams(dashboard.get("AuthorizationPolicy", "profiles-kfam")))
    for name, team in settings.teams.items():
        # The controller leaves a namespace alone, in silence, unless this annotation names the Profile's owner.
        # https://github.com/kubeflow/dashboard/blob/v2.0.0/components/profile-controller/controllers/profile_controller.go#L175
        namespace = new(
            "v1", "Namespace", None, name, labels=dict(_NAMESPACE_LABELS), annotations={"owner": lowered(team.owner)}
        )
        # Training jobs, trials and models run as this account unless they name another.
        default = new("v1", "ServiceAccount", name, DEFAULT_ACCOUNT, annotations={PATCH: "true"})
        profile = _profile(name, team, bool(settings.addons.queues))
        layout.singles.add(namespace, with_teams_role(default, team), profile, _owners_binding(name, team))
        editor = with_teams_role(new("v1", "ServiceAccount", name, EDITOR), team)
        layout.releases[release_name(name)] = Objects([editor, _default_requests(name)])


def release_name(team: str) -> str:
    return f"team-{team}"


def accounts_with_role(team: str, accounts: Iterable[Object]) -> list[str]:
    """Those of the team's service accounts that carry the editor's role too."""
    role = placeholders.role_arn(team, EDITOR)
    carriers = (item["metadata"] for item in accounts if dig(item, "metadata", "annotations", ROLE_ANNOTATION) == role)
    return sorted(each["name"] for each in carriers if each["name"] != EDITOR)


def with_teams_role(account: Object, team: TeamSettings) -> Object:
    annotate(account, {ROLE_ANNOTATION: placeholders.role_arn(account["metadata"]["namespace"], EDITOR)})
    return account | pulling(team)


def _no_other_teams(access_manager: Object) -> Object:
    """The dashboard's API makes a Profile for anyone who asks: a namespace with no quota, free to publish pods."""
    # https://github.com/kubeflow/dashboard/blob/v2.0.0/components/access-management/kfam/api_default.go#L152
    changes = {"ports": ["8081"], "notMethods": ["GET"], "paths": ["/kfam/v1/profiles*"]}
    pods = dict(access_manager["spec"]["selector"]["matchLabels"])
    return authorization_policy("kubeflow", "teams-from-settings", [{"to": [{"operation": changes}]}], pods, "DENY")


def _profile(name: str, team: TeamSettings, has_queues: bool) -> Object:
    # A pod that waits in a queue would count against this quota, so the queues hold the ceiling.
    quota = team.quota.model_copy(update={"gpus": None}) if has_queues else team.quota
    annotations = {
        # A Profile has no Ready condition. The controller adds its finalizer last.
        "pulumi.com/waitFor": "jsonpath={.metadata.finalizers[0]}=profile-finalizer",
        # While finalizing, the controller makes again what a foreground deletion has just removed.
        "pulumi.com/deletionPropagationPolicy": "background",
    }
    spec = {"owner": {"kind": "User", "name": lowered(team.owner)}, "resourceQuotaSpec": {"hard": _limits(quota)}}
    return new("kubeflow.org/v1", "Profile", None, name, annotations=annotations, spec=spec)


def _owners_binding(name: str, team: TeamSettings) -> Object:
    """The dashboard reads these annotations, which the Profile controller writes only for a team's first owner."""
    owner = {"apiGroup": RBAC, "kind": "User", "name": lowered(team.owner)}
    binding = role_binding(name, OWNERS_BINDING, "ClusterRole", "kubeflow-admin", owner)
    annotate(binding, {PATCH: "true", "user": owner["name"], "role": "admin"})
    return binding


def _limits(quota: QuotaSettings) -> dict[str, str]:
    wanted = {"cpu": quota.cpu, "memory": quota.memory, "nvidia.com/gpu": quota.gpus, "storage": quota.storage}
    limits = {f"requests.{resource}": str(most) for resource, most in wanted.items() if most is not None}
    return limits | dict.fromkeys(_NO_WAY_AROUND_THE_GATEWAY, "0")


def _default_requests(team: str) -> Object:
    """Under a quota, a pod that requests nothing is refused, as a pipeline's own steps would be."""
    # Without a request for disk, a pod's first byte there would put it among the first that a full node evicts.
    limit = {"type": "Container", "defaultRequest": {"cpu": "100m", "memory": "128Mi", "ephemeral-storage": "512Mi"}}
    return new("v1", "LimitRange", team, "default-requests", spec={"limits": [limit]})


APP = App(add_to=add_to)
