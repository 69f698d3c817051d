"""`check` works out a policy document as the real provider does."""

import json

import pytest
from pulumi.runtime.proto import provider_pb2 as pb

from kubeflow_eks.review.policy_document import FUNCTION, policy_document
from kubeflow_eks.wire import from_wire, to_wire

pytestmark = pytest.mark.sandbox


def document(*sids):
    return json.dumps(
        {"Statement": [{"Sid": sid, "Effect": "Deny", "Action": "s3:*", "Resource": "*"} for sid in sids]}
    )


def condition(variable, *values):
    return {"test": "StringLike", "variable": variable, "values": list(values)}


READING = {"actions": ["s3:GetObject", "s3:ListBucket"], "resources": ["arn:aws:s3:::lake/&{aws:username}/*"]}
PRINCIPALS = [{"type": "AWS", "identifiers": ["a", "b"]}, {"type": "Service", "identifiers": ["s3.amazonaws.com"]}]
CASES = [
    {"statements": [READING | {"conditions": [condition("s3:prefix", "b", "a"), condition("aws:userid", "c")]}]},
    {"policyId": "id", "statements": [{"effect": "Deny", "notActions": ["a"], "principals": PRINCIPALS}]},
    {"statements": [{"actions": ["a"], "notResources": ["b"], "principals": [{"type": "*", "identifiers": ["*"]}]}]},
    {
        "sourcePolicyDocuments": [document("One", "Two")],
        "statements": [READING | {"sid": "Two"}, READING | {"sid": "Three"}, READING],
        "overridePolicyDocuments": [document("Three", "Four")],
    },
]


def test_the_provider_gives_the_same_text(bridge):
    for arguments in CASES:
        real = from_wire(
            getattr(bridge.Invoke(pb.InvokeRequest(tok=FUNCTION, args=to_wire(arguments)), None), "return")
        )
        assert policy_document(arguments)["json"] == real["json"]
