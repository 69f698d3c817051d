"""ElastiCache as AWS has it: MiniStack changes a group's replicas and node type, but not its member clusters."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ministack.services import elasticache

from kubeflow_eks.sandbox.emulator.faults import FAULTS

Request = dict[str, Any]

_create_group = elasticache._create_replication_group


def correct() -> None:
    elasticache._create_replication_group = create_group
    for name in ("_modify_replication_group", "_increase_replica_count", "_decrease_replica_count"):
        setattr(elasticache, name, partial(with_members, getattr(elasticache, name)))


def create_group(request: Request) -> Any:
    response = _create_group(request)
    if response[0] == 200 and FAULTS.fails("Redis"):
        _group(request)["Status"] = "create-failed"
    return response


def with_members(change: Callable[[Request], Any], request: Request) -> Any:
    response = change(request)
    if response[0] == 200:
        group, clusters = _group(request), elasticache._clusters
        first, *_ = (clusters.pop(member) for member in group["MemberClusters"])
        group["MemberClusters"] = [each["CacheClusterId"] for each in group["NodeGroups"][0]["NodeGroupMembers"]]
        for member in group["MemberClusters"]:
            identity = {"CacheClusterId": member, "CacheClusterArn": elasticache._arn_cluster(member)}
            clusters[member] = first | identity | {"CacheNodeType": group["CacheNodeType"]}
    return response


def _group(request: Request) -> Any:
    return elasticache._replication_groups[elasticache._p(request, "ReplicationGroupId")]
