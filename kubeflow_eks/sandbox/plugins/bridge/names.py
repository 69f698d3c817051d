"""Pulumi's names for Terraform's types and attributes: a rule each, and the exceptions to it."""

import hashlib
import os
import re
from collections.abc import Collection, Container

from kubeflow_eks.resource_types import parts_of_type
from kubeflow_eks.sandbox.plugins.serving import PluginError

# Modules whose types carry another prefix in Terraform, or none. The module's own name is tried first.
_PREFIXES = {
    "index": [""],
    "ec2": ["", "vpc"],
    "ec2transitgateway": ["ec2_transit_gateway"],
    "rds": ["db"],
}
_TYPES = {
    "aws:lb/loadBalancer:LoadBalancer": "aws_lb",
    "aws:lb/getLoadBalancer:getLoadBalancer": "aws_lb",
    "aws:autoscaling/tag:Tag": "aws_autoscaling_group_tag",
    "aws:iam/openIdConnectProvider:OpenIdConnectProvider": "aws_iam_openid_connect_provider",
    "aws:iam/getOpenIdConnectProvider:getOpenIdConnectProvider": "aws_iam_openid_connect_provider",
}
_RENAMED = {("aws_cloudwatch_metric_alarm", "alarm_name"): "name"}

# Pulumi generates `name` where the program leaves it out, except in these types.
_GENERATED = {
    "aws_s3_bucket": "bucket",
    "aws_db_instance": "identifier",
    "aws_elasticache_replication_group": "replicationGroupId",
    "aws_eks_node_group": "nodeGroupName",
}
_LOWER_CASE = ("aws_s3_bucket", "aws_db_", "aws_elasticache_", "aws_ecr_")


def terraform_type(type_: str, known: Container[str]) -> str:
    package, module, member = parts_of_type(type_)
    name = snake_case(member).removeprefix("get_").removeprefix(f"{package}_")
    by_rule = ["_".join(filter(None, (package, prefix, name))) for prefix in (module, *_PREFIXES.get(module, ()))]
    for candidate in (_TYPES.get(type_, ""), *by_rule):
        if candidate in known:
            return candidate
    raise PluginError(f"The sandbox does not cover {type_}: it found no Terraform type for it.")


def pulumi_names(owner: str, attributes: Collection[str], in_sdk: Collection[str]) -> dict[str, str]:
    """Pairs Terraform's attributes with the SDK's properties, which are in camel case and plural for lists."""
    unpaired = {name.lower(): name for name in in_sdk}
    pairs = {}
    # Exact matches go first, so that `tag` cannot take the property that belongs to `tags`.
    for cut, ending in (("", ""), ("", "s"), ("", "es"), ("y", "ies")):
        for attribute in attributes:
            spelling = _RENAMED.get((owner, attribute), attribute).replace("_", "").removesuffix(cut) + ending
            if attribute not in pairs and spelling in unpaired:
                pairs[attribute] = unpaired.pop(spelling)
    return pairs


def name_property(type_name: str) -> str:
    return _GENERATED.get(type_name, "name")


def generated_name(type_name: str, logical_name: str, seed: bytes) -> str:
    suffix = hashlib.sha256(seed or os.urandom(32)).hexdigest()[:7]
    name = f"{logical_name}{'' if type_name == 'aws_db_instance' else '-'}{suffix}"
    return name.lower() if type_name.startswith(_LOWER_CASE) else name


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()
