"""The operator and Spark itself, with no label or annotation for the mesh."""

import pytest

from kubeflow_eks.manifests.objects import dig, new
from tests.programs.echo import Caller
from tests.programs.runner.world import eventually
from tests.programs.stack import MEMBER, SPARK_IMAGE, TEAM
from tests.programs.test_controllers import create_as, example

pytestmark = pytest.mark.programs


@pytest.fixture
def pods(platform):
    platform.needs("spark-operator", "library/spark")
    earlier = set(platform.world.node.pods_of(TEAM, {}))
    yield lambda role: [pod for pod in platform.world.node.pods_of(TEAM, {"spark-role": role}) if pod not in earlier]
    platform.world.cluster.kubectl("delete", "sparkapplications,sparkconnects", "--all", f"--namespace={TEAM}")


def said_by(pods):
    return "".join(log.read_text() for pod in pods if (log := pod.containers[-1].log).exists())


def test_a_members_application_runs_as_the_team(platform, pods):
    create_as(platform, MEMBER, example("spark"))

    def state():
        return dig(platform.world.get("sparkapplication", "first", TEAM), "status", "applicationState") or {}

    eventually(
        lambda: state().get("state") in ("COMPLETED", "FAILED"), lambda: f"{state()} {said_by(pods('driver'))[-3000:]}"
    )
    assert "Pi is roughly 3." in said_by(pods("driver")), f"{state()} {said_by(pods('driver'))[-3000:]}"
    assert pods("executor")
    for pod in (*pods("driver"), *pods("executor")):
        assert pod.inputs.environment(pod.containers[-1].spec)["AWS_ROLE_ARN"].endswith(f"team-{TEAM}")


def test_a_session_gets_its_executors_and_is_closed_to_other_teams(platform, pods):
    def template(role, **more):
        return {
            "template": {"spec": {"containers": [{"name": f"spark-kubernetes-{role}", "image": SPARK_IMAGE}], **more}}
        }

    spec = {
        "sparkVersion": "4.0.1",
        "server": template("driver", serviceAccountName="spark-operator-spark"),
        "executor": template("executor") | {"instances": 1, "cores": 1, "memory": "512m"},
    }
    create_as(platform, MEMBER, new("sparkoperator.k8s.io/v1alpha1", "SparkConnect", TEAM, "first", spec=spec))
    eventually(
        lambda: "Registered executor" in said_by(pods("connect-server")),
        lambda: said_by(pods("connect-server"))[-3000:],
    )
    assert Caller(platform, "other").get(f"http://{pods('connect-server')[0].address}:15002/").status_code == 403
