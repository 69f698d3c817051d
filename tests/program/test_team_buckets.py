import pytest

from kubeflow_eks.findings import Refusal
from tests.stacks import plan_of

OWNER = {"owner": "you@example.com"}


def parts_of(plan, team):
    found = (each for each in plan.resources if each.type.startswith("aws:s3/") and f"-team-{team}" in each.name)
    return {each.type.rpartition(":")[2]: each for each in found}


def test_with_protected_data_a_teams_bucket_outlives_it_with_its_policy_and_versions():
    parts = parts_of(plan_of("prod"), "vision")
    assert parts.keys() == {"Bucket", "BucketPolicy", "BucketVersioning", "BucketLifecycleConfiguration"}
    assert all(each.retain_on_delete for each in parts.values())
    assert (parts["Bucket"].protect, parts["Bucket"].inputs["forceDestroy"]) == (True, False)
    assert parts["BucketVersioning"].inputs["versioningConfiguration"] == {"status": "Enabled"}
    assert '"aws:SecureTransport": "false"' in parts["BucketPolicy"].inputs["policy"]


def test_without_it_goes_with_the_team_and_waits_for_no_cluster():
    plan = plan_of()
    parts = parts_of(plan, "demo")
    assert parts.keys() == {"Bucket", "BucketPolicy", "BucketLifecycleConfiguration"}
    assert not any(each.retain_on_delete or each.protect for each in parts.values())
    assert (parts["Bucket"].inputs["forceDestroy"], plan.before(parts["Bucket"])) == (True, set())


def test_the_longest_names_fit_and_stay_apart():
    plan = plan_of(teams={f"{'a' * 47}{last}": OWNER for last in "12"})
    names = {team["bucket"] for team in plan.outputs["teams"].values()}
    assert [len(name) + len("-1a2b3c4") for name in names] == [63, 63]


def test_only_a_bucket_that_a_team_left_can_be_adopted():
    left = "kubeflow-dev-team-old-1a2b3c4"
    assert plan_of(teams={"new": OWNER | {"adoptBucket": left}}).outputs["teams"]["new"]["bucket"] == left
    with pytest.raises(Refusal, match=r"teams\.new\.adoptBucket: 'acme-lake' is not a bucket that a stack made"):
        plan_of(teams={"new": OWNER | {"adoptBucket": "acme-lake"}})
