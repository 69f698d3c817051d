"""A misspelt type or input in the table would match nothing, in silence."""

import pytest
from pydantic.alias_generators import to_snake

from kubeflow_eks.resource_types import FACTS, kind_of_type, parts_of_type
from kubeflow_eks.review.diff.interruptions import NODES, OUTAGE, PODS, SESSIONS
from kubeflow_eks.sandbox.plugins.bridge.shapes import sdk_properties


@pytest.mark.parametrize("kind", [kind for kind in FACTS if parts_of_type(kind)[0] in ("aws", "tls")])
def test_the_sdk_has_the_type_and_each_input(kind):
    facts, declared = FACTS[kind], set(map(to_snake, sdk_properties(kind)))
    named = (*facts.replaced_by, *facts.restarted_by, *facts.never_lowered, *facts.encrypted_by)
    assert {to_snake(path.partition(".")[0]) for path in named} - {"*"} <= declared


def test_what_people_notice_falls_under_a_heading():
    headings = {facts.when_gone.partition(":")[0] for facts in FACTS.values() if facts.when_gone}
    assert headings == {NODES, OUTAGE, PODS, SESSIONS}


@pytest.mark.parametrize(
    ("type_", "kind"),
    [
        ("aws:ec2/subnet:Subnet", "aws:ec2:Subnet"),
        ("kubernetes:helm.sh/v3:Release", "kubernetes:helm.sh:Release"),
        ("acme:Lake", "acme:Lake"),
        ("acme:data:raw:Lake", "acme:data:raw:Lake"),
    ],
)
def test_a_kind_is_a_type_without_its_file(type_, kind):
    assert kind_of_type(type_) == kind
