import json
from pathlib import Path

import pytest

from kubeflow_eks.api import faults_of, plan_stack


@pytest.fixture(scope="module")
def prod():
    return plan_stack("prod", project=Path(__file__).parents[1])


def test_prod_passes_check(prod):
    assert faults_of(prod) == []


def test_vision_can_only_read_the_lake(prod):
    (grant,) = (policy for policy in prod.of_type("aws:iam/rolePolicy:RolePolicy") if policy.name == "team-vision-lake")
    (statement,) = json.loads(grant.inputs["policy"])["Statement"]
    assert (statement["Action"], statement["Resource"]) == (["s3:GetObject"], ["arn:aws:s3:::lake/*"])


def test_the_database_has_prods_window_and_both_files_tags(prod):
    (database,) = prod.of_type("aws:rds/instance:Instance")
    assert database.inputs["maintenanceWindow"] == "sat:02:00-sat:03:00"
    assert database.inputs["tags"].items() >= {"cost-center": "ml", "stage": "prod"}.items()
