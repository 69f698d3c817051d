"""Each program does the job for which the stack installs it."""

import base64

import httpx
import pytest

from kubeflow_eks.manifests.apps.base import SHELL_IMAGE
from kubeflow_eks.manifests.objects import dig, new
from kubeflow_eks.manifests.workloads import restricted
from kubeflow_eks.sandbox.cluster.objects import holds
from tests.access.pods import contents
from tests.programs.runner.world import eventually
from tests.programs.stack import MEMBER, OUTSIDER, TEAM
from tests.stacks import object_of, objects_of, resource_of

pytestmark = pytest.mark.programs

OWN_RUNTIME = new("trainer.kubeflow.org/v1alpha1", "TrainingRuntime", TEAM, "own")


@pytest.fixture
def web():
    with httpx.Client(trust_env=False, timeout=60) as client:
        yield client


def create_as(platform, person, item):
    platform.world.cluster.kubectl("create", f"--as={person}", "--filename=-", stdin=item)


def finished(platform, kind, condition, labels):
    """The team's object named `first`, once it holds a condition, and the pods with these labels."""

    def look():
        return platform.world.get(kind, "first", TEAM), platform.world.node.pods_of(TEAM, labels)

    eventually(lambda: holds(look()[0], condition), lambda: "\n".join(map(str, [look()[0].get("status"), *look()[1]])))
    return look()


def test_external_secrets_copies_each_secret_and_keeps_the_store_from_teams(platform):
    world = platform.world
    for item in objects_of(platform.plan, "ExternalSecret"):
        name, namespace = item["metadata"]["name"], item["metadata"]["namespace"]
        copied = {
            key: base64.b64decode(text).decode() for key, text in world.get("secret", name, namespace)["data"].items()
        }
        assert copied == contents(platform.plan, "secret", namespace, name)
    wanted = object_of(platform.plan, "ExternalSecret", "database-admin")
    world.apply(wanted | {"metadata": {"name": "database-admin", "namespace": TEAM}})
    eventually(lambda: dig(world.get("externalsecret", "database-admin", TEAM), "status", "conditions"))
    assert not holds(world.get("externalsecret", "database-admin", TEAM), "Ready")
    assert not world.get("secret", "database-admin", TEAM)


def test_the_dashboard_shows_each_person_their_own_team(platform, web):
    platform.needs("dashboard/dashboard")
    page = f"http://{platform.world.address_of('kubeflow', 'dashboard')}/api/workgroup/env-info"
    for person, role, team in ((MEMBER, "contributor", TEAM), (OUTSIDER, "owner", "other")):
        seen = web.get(page, headers={"kubeflow-userid": person}).json()
        assert [(each["role"], each["namespace"]) for each in seen["namespaces"]] == [(role, team)]


def test_the_proxy_sends_a_stranger_to_the_issuer(platform, web):
    platform.needs("oauth2-proxy")
    answer = web.get(f"http://{platform.world.address_of('oauth2-proxy', 'oauth2-proxy')}/oauth2/start")
    assert answer.headers["location"].startswith(f"{platform.issuer.issuer}/authorize?")


def test_a_members_training_job_runs(platform):
    platform.needs("trainer-controller", "jobset", "busybox")
    trainer = {"image": SHELL_IMAGE, "command": ["sh", "-c", "echo node $PET_NODE_RANK of $PET_NNODES"], "numNodes": 2}
    spec = {"runtimeRef": {"name": "torch-distributed"}, "trainer": trainer}
    create_as(platform, MEMBER, new("trainer.kubeflow.org/v1alpha1", "TrainJob", TEAM, "first", spec=spec))
    _, pods = finished(platform, "trainjob", "Complete", {"jobset.sigs.k8s.io/jobset-name": "first"})
    assert sorted(pod.containers[-1].log.read_text() for pod in pods) == ["node 0 of 2\n", "node 1 of 2\n"]
    assert all("/dev/shm" in str(pod.spec["containers"][0]["volumeMounts"]) for pod in pods)
    create_as(platform, MEMBER, object_of(platform.plan, "ClusterTrainingRuntime", "torch-distributed") | OWN_RUNTIME)


def test_model_registry_keeps_a_model_in_rds(platform, web):
    platform.needs("hub/server")
    address = platform.world.address_of("kubeflow", "model-registry-service")
    models = f"http://{address}:8080/api/model_registry/v1alpha3/registered_models"
    web.post(models, json={"name": "first"}).raise_for_status()
    assert [model["name"] for model in web.get(models).json()["items"]] == ["first"]


def test_the_load_balancer_controller_registers_the_gateways_pods_and_lets_them_go(platform):
    platform.needs("aws-load-balancer-controller", "busybox")
    world, group = platform.world, resource_of(platform.plan, "lb:TargetGroup")

    def targets():
        found = world.emulator.client("elbv2").describe_target_health(TargetGroupArn=group.outputs["arn"])
        return [each["Target"] for each in found["TargetHealthDescriptions"]]

    # Any pod with the gateway's labels will do.
    labels = object_of(platform.plan, "Service", "istio-ingressgateway")["spec"]["selector"]
    spec = {
        "containers": [
            {"name": "idle", "image": SHELL_IMAGE, "command": ["sleep", "inf"], "securityContext": restricted(1)}
        ]
    }
    world.apply(new("v1", "Pod", "istio-system", "gateway", labels=labels, spec=spec))
    address = eventually(lambda: world.get("pod", "gateway", "istio-system")["status"].get("podIP"))
    eventually(lambda: (address, group.inputs["port"]) in [(each["Id"], each["Port"]) for each in targets()])
    world.cluster.kubectl("delete", "pod/gateway", "--namespace=istio-system")
    eventually(lambda: address not in str(targets()))


def test_katib_ends_a_trial_that_has_a_sidecar_and_keeps_its_metrics_in_rds(platform):
    platform.needs("katib-controller", "katib-db-manager", "file-metrics-collector", "suggestion-goptuna", "busybox")
    command = ["sh", "-c", "sleep 10; echo score=${trialParameters.x}; sleep 5"]
    sidecar = {"name": "proxy", "image": SHELL_IMAGE, "command": ["sleep", "inf"], "restartPolicy": "Always"}
    containers = [{"name": "trial", "image": SHELL_IMAGE, "command": command}]
    pod = {"restartPolicy": "Never", "initContainers": [sidecar], "containers": containers}
    spec = {
        "objective": {"type": "maximize", "objectiveMetricName": "score"},
        "algorithm": {"algorithmName": "sobol"},
        "maxTrialCount": 1,
        "parallelTrialCount": 1,
        "parameters": [{"name": "x", "parameterType": "int", "feasibleSpace": {"min": "1", "max": "9"}}],
        "trialTemplate": {
            "primaryContainerName": "trial",
            "trialParameters": [{"name": "x", "reference": "x"}],
            "trialSpec": {"apiVersion": "batch/v1", "kind": "Job", "spec": {"template": {"spec": pod}}},
        },
    }
    create_as(platform, MEMBER, new("kubeflow.org/v1beta1", "Experiment", TEAM, "first", spec=spec))
    status = finished(platform, "experiment", "Succeeded", {"katib.kubeflow.org/experiment": "first"})[0]["status"]
    best = status["currentOptimalTrial"]
    assert best["observation"]["metrics"][0]["max"] == best["parameterAssignments"][0]["value"]


def test_a_model_loads_from_its_own_teams_prefix_only(platform):
    """In a pod like the one that KServe's webhook makes of the ClusterStorageContainer."""
    platform.needs("storage-initializer")
    world, bucket = platform.world, platform.plan.outputs["artifactBucket"]
    initializer = object_of(platform.plan, "ClusterStorageContainer", "default")["spec"]["container"]

    def load(team):
        world.emulator.client("s3").put_object(Bucket=bucket, Key=f"private-artifacts/{team}/iris/model", Body=b"1")
        arguments = {"args": [f"s3://{bucket}/private-artifacts/{team}/iris", "/mnt/models"]}
        container = initializer | arguments | {"volumeMounts": [{"name": "models", "mountPath": "/mnt/models"}]}
        spec = {"serviceAccountName": "default-editor", "restartPolicy": "Never", "containers": [container]}
        spec["volumes"] = [{"name": "models", "emptyDir": {}}]
        create_as(platform, MEMBER, new("v1", "Pod", TEAM, f"load-{team}", labels={"loads": team}, spec=spec))
        (pod,) = eventually(lambda: world.node.pods_of(TEAM, {"loads": team}))
        eventually(lambda: pod.phase in ("Succeeded", "Failed"), pod.__str__)
        return pod

    own = load(TEAM)
    assert (own.folder / "volumes/models/model").exists(), str(own)
    with world.aws.expecting_refusals() as refused:
        assert load("other").phase == "Failed"
    assert {call.action for call in refused} == {"s3:ListBucket"}


def test_the_spark_operator_starts_a_members_session(platform):
    platform.needs("spark-operator", "busybox")
    server = {"template": {"spec": {"containers": [{"name": "spark-kubernetes-driver", "image": SHELL_IMAGE}]}}}
    executor = {"template": {"spec": {"containers": [{"name": "spark-kubernetes-executor", "image": SHELL_IMAGE}]}}}
    spec = {"sparkVersion": "4.0.1", "server": server, "executor": executor}
    create_as(platform, MEMBER, new("sparkoperator.k8s.io/v1alpha1", "SparkConnect", TEAM, "first", spec=spec))
    eventually(
        lambda: platform.world.get("pod", "first-server", TEAM) and platform.world.get("svc", "first-server", TEAM)
    )
    platform.world.cluster.kubectl("delete", "sparkconnect/first", f"--namespace={TEAM}", f"--as={MEMBER}")
