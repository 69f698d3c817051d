"""Kubeflow on EKS, and a data lake that the vision team may read."""

import pulumi
import pulumi_kubernetes as kubernetes
from components.lake import Lake

from kubeflow_eks.api import allow, build_platform

STORES = ("aws:rds/instance:Instance", "aws:elasticache/replicationGroup:ReplicationGroup")
WINDOW = pulumi.Config().require("maintenanceWindow")


def with_maintenance_window(resource: pulumi.ResourceTransformArgs) -> pulumi.ResourceTransformResult | None:
    if resource.type_ not in STORES:
        return None
    return pulumi.ResourceTransformResult({**resource.props, "maintenanceWindow": WINDOW}, resource.opts)


pulumi.runtime.register_resource_transform(with_maintenance_window)
platform = build_platform()

lake, vision = Lake("lake", platform.environment).bucket, platform.teams["vision"]
vision.grant("lake", [allow(["s3:GetObject"], [pulumi.Output.concat(lake.arn, "/*")])])
kubernetes.core.v1.ConfigMap(
    "lake",
    metadata={"name": "lake", "namespace": vision.namespace},
    data={"bucket": lake.bucket},
    opts=platform.in_cluster(),
)

for name, value in {**platform.outputs, "lake": lake.bucket}.items():
    pulumi.export(name, value)
