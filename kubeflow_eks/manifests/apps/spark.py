"""The Spark operator."""

from kubeflow_eks.manifests.apps.base import network_policies
from kubeflow_eks.manifests.apps.layout import Layout
from kubeflow_eks.manifests.catalog import Catalog
from kubeflow_eks.manifests.objects import Objects
from kubeflow_eks.manifests.policies import for_members
from kubeflow_eks.settings import Settings


def add_to(layout: Layout, catalog: Catalog, settings: Settings) -> None:
    if settings.apps.spark:
        # The Spark SDK makes these, and upstream's roles leave them out.
        sessions = for_members("kubeflow-spark-connect", "sparkoperator.k8s.io", "sparkconnects")
        policies = network_policies(catalog, "spark-operator-webhook")
        layout.releases["spark"] = Objects(catalog.load("spark"), policies, [sessions])
