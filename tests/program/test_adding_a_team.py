"""A new team costs its own resources. It must not run a Job again, or change what the other teams have."""

import pytest

from tests.access.pods import environment_of
from tests.access.stack import shared_plan

ROOMY = {"general": {"instanceTypes": ["m6i.8xlarge"], "min": 3}, "gpu": {"instanceTypes": ["g6.xlarge"], "min": 0}}


def with_teams(count):
    """The database is the smallest, so that a few teams need more connections than an app's share."""
    teams = {f"t{n}": {"owner": f"lead-{n}@example.com", "tags": {"cost-center": f"t{n}"}} for n in range(count)}
    return shared_plan(teams=teams, nodeGroups=ROOMY, database={"instanceClass": "db.t4g.micro"})


def test_only_the_releases_with_an_entry_for_each_team_change():
    before, after = with_teams(17), with_teams(18)
    changed = {each.name for each in before.resources if each.inputs != after.by_urn[each.urn].inputs}
    assert changed == {"aws-efs-csi-driver", "model-registry-shared", "volume-tags"}


@pytest.mark.parametrize(("teams", "limits"), [(10, [42, 30, 64]), (16, [64, 30, 64]), (17, [128, 30, 128])])
def test_an_app_with_a_database_for_each_team_gets_four_connections_for_each(teams, limits):
    plan = with_teams(teams)
    jobs = [environment_of(plan, f"{app}-database") for app in ("pipelines", "katib", "model-registry")]
    assert [int(job["APP_CONNECTIONS"]) for job in jobs] == limits
