"""Pulumi deletes a resource whose name, type or parent changes, unless an alias leads to it."""

import re

import pytest

from kubeflow_eks.review.recorder import record
from tests.program.snapshot import STACKS, file_of, lost_names, names_in, recorded_names
from tests.stacks import PROJECT, config_of

PROGRAM = """
from pulumi import Alias, ComponentResource, CustomResource, ResourceOptions

store = ComponentResource({store}, None, ResourceOptions(aliases=[{store_alias}]))
CustomResource("aws:s3/bucket:Bucket", {bucket}, {{}}, ResourceOptions(parent={parent}, aliases=[{bucket_alias}]))
"""
ORIGINAL = {"store": "'my:index:Store', 'old'", "bucket": "'old-data'", "parent": "store"}


@pytest.mark.parametrize("stack", STACKS)
def test_no_name_is_lost(stack):
    advice = "Give each an alias. If it is meant to be deleted from users' stacks, remove its line in names/."
    assert lost_names(recorded_names(stack), STACKS[stack]()) == [], advice


@pytest.mark.parametrize("stack", STACKS)
def test_every_name_is_recorded(stack):
    assert names_in(STACKS[stack]()) - recorded_names(stack) == set(), "Run `make names`."


def test_every_component_of_the_platform_is_in_the_snapshot():
    sources = "".join(path.read_text() for path in PROJECT.glob("components/**/*.py"))
    kinds = set(re.findall(r'super\(\).__init__\("(\w+:\w+)"', sources))
    recorded = {kind for stack in STACKS for kind in re.findall(r"kubeflow-eks:(\w+:\w+)", file_of(stack).read_text())}
    assert "addons:Efs" in kinds
    assert kinds - recorded == set(), "Add a stack that makes it to snapshot.py."


@pytest.mark.parametrize(
    ("change", "alias"),
    [
        ({"bucket": "'files'"}, {"bucket_alias": "Alias(name='old-data')"}),
        ({"parent": "None"}, {"bucket_alias": "Alias(parent=store)"}),
        ({"store": "'my:index:Vault', 'old'"}, {"store_alias": "Alias(type_='my:index:Store')"}),
        ({"store": "'my:index:Store', 'new'", "bucket": "'new-data'"}, {"store_alias": "Alias(name='old')"}),
        (
            {"store": "'my:index:Vault', 'old'", "bucket": "'files'"},
            {"store_alias": "Alias(type_='my:index:Store')", "bucket_alias": "Alias(name='old-data')"},
        ),
    ],
)
def test_a_change_loses_the_name_unless_it_has_an_alias(tmp_path, change, alias):
    def plan(**parts):
        (tmp_path / "__main__.py").write_text(
            PROGRAM.format(**{"store_alias": "", "bucket_alias": ""} | ORIGINAL | parts)
        )
        return record(config_of(), "dev", "outlines", project=tmp_path)

    names = names_in(plan())
    assert lost_names(names, plan(**change)) == ["my:index:Store$aws:s3/bucket:Bucket::old-data"]
    assert lost_names(names, plan(**change, **alias)) == []
