"""The public API: all that a program of your own may import. See `kubeflow-eks docs api`."""

from kubeflow_eks.own_packages import own_packages

with own_packages():
    # First, since it makes the imports that follow faster.
    from infra.bootstrap import bootstrap
    from infra.platform import Platform
    from infra.program import build_platform, load_settings

    # isort: split
    from components.aws.bucket import ArtifactBucket
    from components.aws.cluster import Cluster
    from components.aws.cognito import Cognito
    from components.aws.load_balancer import LoadBalancer
    from components.aws.network import Network
    from components.aws.nodes import Nodes
    from components.aws.stores import Database, Redis
    from components.environment import Environment
    from components.kubeflow.team import Team

from kubeflow_eks.findings import Refusal
from kubeflow_eks.manifests.iam import allow
from kubeflow_eks.review.plan import Plan, Resource
from kubeflow_eks.review.unit_tests import Mocks, faults_of, plan_stack
from kubeflow_eks.settings import Settings
from kubeflow_eks.settings.access import IngressSettings
from kubeflow_eks.settings.cluster import ClusterSettings, NodeGroupSettings
from kubeflow_eks.settings.customising import ChartSettings
from kubeflow_eks.settings.network import NetworkSettings
from kubeflow_eks.settings.stores import DatabaseSettings, RedisSettings
from kubeflow_eks.settings.teams import TeamSettings

__all__ = [
    "ArtifactBucket",
    "ChartSettings",
    "Cluster",
    "ClusterSettings",
    "Cognito",
    "Database",
    "DatabaseSettings",
    "Environment",
    "IngressSettings",
    "LoadBalancer",
    "Mocks",
    "Network",
    "NetworkSettings",
    "NodeGroupSettings",
    "Nodes",
    "Plan",
    "Platform",
    "Redis",
    "RedisSettings",
    "Refusal",
    "Resource",
    "Settings",
    "Team",
    "TeamSettings",
    "allow",
    "bootstrap",
    "build_platform",
    "faults_of",
    "load_settings",
    "plan_stack",
]
