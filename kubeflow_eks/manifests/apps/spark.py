"""The Spark operator."""

from kubeflow_eks.manifests.apps.base import network_policies
from kubeflow_eks.manifests.apps.layout import Layout
from kubeflow_eks.manifests.catalog import Catalog
from kubeflow_eks.manifests.documents import Object
from kubeflow_eks.manifests.objects import Objects, new
from kubeflow_eks.manifests.policies import as_subject, for_members, role, role_binding
from kubeflow_eks.settings import Settings


def add_to(layout: Layout, catalog: Catalog, settings: Settings) -> None:
    if settings.apps.spark:
        # The Spark SDK makes these, and upstream's roles leave them out.
        sessions = for_members("kubeflow-spark-connect", "sparkoperator.k8s.io", "sparkconnects")
        policies = network_policies(catalog, "spark-operator-webhook")
        layout.releases["spark"] = Objects(catalog.load("spark"), policies, [sessions])


def team_objects(team: str) -> list[Object]:
    """The account that the operator's examples name, and a driver's rights over its executors."""
    account, name = new("v1", "ServiceAccount", team, "spark-operator-spark"), "kubeflow-spark-driver"
    rule = {
        "apiGroups": [""],
        "resources": ["configmaps", "persistentvolumeclaims", "pods", "services"],
        "verbs": ["create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"],
    }
    return [account, role(team, name, rule), role_binding(team, name, "Role", name, as_subject(account))]
