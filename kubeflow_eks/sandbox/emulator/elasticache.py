"""ElastiCache as AWS has it: MiniStack forgets a group's key, and does not change its member clusters with it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ministack.services import elasticache

from kubeflow_eks.sandbox.emulator.faults import FAULTS

Request = dict[str, Any]

_create_group, _group_xml = elasticache._create_replication_group, elasticache._rg_xml


def correct() -> None:
    elasticache._create_replication_group, elasticache._rg_xml = create_group, group_xml
    for name in ("_modify_replication_group", "_increase_replica_count", "_decrease_replica_count"):
        setattr(elasticache, name, partial(with_members, getattr(elasticache, name)))


def create_group(request: Request) -> Any:
    response = _create_group(request)
    if response[0] == 200:
        _group(request)["KmsKeyId"] = elasticache._p(request, "KmsKeyId")
        if FAULTS.fails("Redis"):
            _group(request)["Status"] = "create-failed"
    return response


def group_xml(group: dict[str, Any]) -> str:
    return f"{_group_xml(group)}<KmsKeyId>{key}</KmsKeyId>" if (key := group.get("KmsKeyId")) else _group_xml(group)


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
