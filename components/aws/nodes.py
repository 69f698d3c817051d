"""Managed node groups, one for each entry and zone: private, encrypted, and reached through SSM alone."""

from collections.abc import Collection, Mapping, Sequence

import pulumi
import pulumi_aws as aws
import pulumi_eks as eks

from components.aws.cluster import Cluster
from components.aws.half_made import remake_node_group
from components.aws.iam import Role, trust_service
from components.component import Component
from components.environment import Environment
from kubeflow_eks.settings.cluster import NodeGroups, NodeGroupSettings
from kubeflow_eks.settings.node_shares import Size, resized, shares

_NODE_POLICIES = ("AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly", "AmazonSSMManagedInstanceCore")
_EFFECTS = {"NoSchedule": "NO_SCHEDULE", "PreferNoSchedule": "PREFER_NO_SCHEDULE", "NoExecute": "NO_EXECUTE"}
# For a group with no node, the autoscaler reads labels and taints from EKS, and the disk from this tag.
_DISK_HINT = "k8s.io/cluster-autoscaler/node-template/resources/ephemeral-storage"


def ami_type(group: NodeGroupSettings) -> str:
    return f"AL2023_{'x86_64' if group.architecture == 'amd64' else 'ARM_64'}_{'NVIDIA' if group.gpus else 'STANDARD'}"


class Nodes(Component):
    """A cluster's managed node groups."""

    for_platform: list[eks.ManagedNodeGroup]
    """The groups that can run Kubeflow itself, and start with a node."""

    def __init__(
        self,
        name: str,
        settings: NodeGroups,
        *,
        environment: Environment,
        cluster: Cluster,
        subnet_ids: Sequence[pulumi.Input[str]],
        zones: Sequence[str],
        running: Mapping[str, Size] | None = None,
        template_versions: Mapping[str, str] | None = None,
        half_made: Collection[str] = (),
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        """`zones` has the zone of each subnet. The last three describe the groups that exist, by resource name."""
        super().__init__("aws:Nodes", name, opts)
        self._environment, self._cluster, self._running = environment, cluster, running or {}
        self._template_versions, self._half_made = template_versions or {}, half_made
        self._role = Role(
            f"{name}-nodes",
            environment=environment,
            purpose="nodes",
            trust=trust_service("ec2.amazonaws.com"),
            policy_arns=[environment.aws_policy(policy) for policy in _NODE_POLICIES],
            opts=self.child(),
        )
        self.for_platform = []
        for key, group in settings.items():
            template = self._launch_template(f"{name}-{key}", group)
            for zone, share in shares(group, zones).items():
                subnets = [subnet for subnet, its_zone in zip(subnet_ids, zones, strict=True) if its_zone == zone]
                made = self._group(f"{name}-{key}-{zone[-1]}", key, group, share, template, subnets)
                if group.can_run_platform and share.desired:
                    self.for_platform.append(made)
        self.register_outputs({})

    def _group(
        self,
        name: str,
        key: str,
        group: NodeGroupSettings,
        share: Size,
        template: aws.ec2.LaunchTemplate,
        subnet_ids: list[pulumi.Input[str]],
    ) -> eks.ManagedNodeGroup:
        changed = resized(share, self._running.get(name))
        size = changed or share
        version = group.version or self._cluster.version
        # With a new template the provider names no version, and EKS then takes the group to the cluster's.
        held = self._template_versions.get(name) if version != self._cluster.version else None
        return eks.ManagedNodeGroup(
            name,
            cluster=self._cluster.control_plane,
            # With a launch template, pulumi-eks no longer takes the version from the cluster.
            version=version,
            node_role_arn=self._role.arn,
            subnet_ids=subnet_ids,
            ami_type=ami_type(group),
            instance_types=list(group.instance_types),
            capacity_type="SPOT" if group.spot else "ON_DEMAND",
            launch_template=aws.eks.NodeGroupLaunchTemplateArgs(
                id=template.id, version=held or template.latest_version.apply(lambda latest: str(int(latest)))
            ),
            scaling_config=aws.eks.NodeGroupScalingConfigArgs(
                min_size=size.min, desired_size=size.desired, max_size=size.max
            ),
            ignore_scaling_changes=not changed,
            labels=group.node_labels(key),
            taints=[
                aws.eks.NodeGroupTaintArgs(key=taint.key, value=taint.value, effect=_EFFECTS[taint.effect])
                for taint in group.node_taints
            ],
            # The kubelet keeps a tenth of the disk free.
            tags={**self._environment.tags, _DISK_HINT: f"{group.disk_gib * 9 // 10}Gi"},
            opts=self.child(transforms=[remake_node_group] if name in self._half_made else None),
        )

    def _launch_template(self, name: str, group: NodeGroupSettings) -> aws.ec2.LaunchTemplate:
        """It names no security group, so that nodes get the cluster's, and no key pair."""
        return aws.ec2.LaunchTemplate(
            name,
            # One hop keeps the node's role from pods.
            metadata_options={"http_endpoint": "enabled", "http_tokens": "required", "http_put_response_hop_limit": 1},
            block_device_mappings=[
                {
                    "device_name": "/dev/xvda",
                    "ebs": {
                        "volume_size": group.disk_gib,
                        "volume_type": "gp3",
                        "encrypted": "true",
                        **({"kms_key_id": key} if (key := self._environment.key_arn) else {}),
                        "delete_on_termination": "true",
                    },
                }
            ],
            tag_specifications=[
                {"resource_type": kind, "tags": self._environment.named(name)} for kind in ("instance", "volume")
            ],
            tags=self._environment.tags,
            opts=self.child(),
        )
