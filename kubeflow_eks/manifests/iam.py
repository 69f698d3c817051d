"""IAM rights as plain data, in which placeholders stand for AWS's values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Statement = Mapping[str, Any]


@dataclass(frozen=True)
class AwsRole:
    """A role that one service account alone can take."""

    name: str
    statements: Sequence[Statement]


def allow(actions: Sequence[str], on: Sequence[object], when: Mapping[str, Any] | None = None) -> Statement:
    """An IAM statement that allows these actions `on` these ARNs, which may be Outputs, `when` a Condition holds."""
    return {"Effect": "Allow", "Action": list(actions), "Resource": list(on)} | ({"Condition": when} if when else {})


def key_use(key_arn: str | None, service_host: str, *, writes: bool = False) -> list[Statement]:
    """Lets a role read, or also write, what one service has encrypted with this key. With no key, it needs nothing."""
    actions = ["kms:Decrypt", *(["kms:GenerateDataKey"] if writes else [])]
    return [allow(actions, [key_arn], {"StringLike": {"kms:ViaService": service_host}})] if key_arn else []
