"""What the two examples do in a running cluster, each in one deployment from `up` to `destroy`."""

import json

import pytest
import yaml

pytestmark = [pytest.mark.sandbox, pytest.mark.long]

GROUP = "kubeflow-eks/node-group"


def named(sandbox, kind, name):
    return [item for item in sandbox.objects(kind) if item["metadata"]["name"].startswith(name)]


def notebook_form(sandbox):
    (config,) = named(sandbox, "configmaps", "jupyter-web-app-config")
    return yaml.safe_load(config["data"]["spawner_ui_config.yaml"])["spawnerFormDefaults"]


def start_notebook(sandbox, name, limits=None, **spec):
    """The pod that the notebook controller would make."""
    container = {"name": name, "image": "notebook.example/jupyter:1", "resources": {"limits": limits or {}}}
    metadata = {"name": name, "namespace": "vision", "labels": {"notebook-name": name}}
    pod = {"serviceAccountName": "default-editor", "containers": [container], **spec}
    path = sandbox.stack_file.with_name(f"{name}.json")
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod}))
    sandbox.run("kubectl", "create", "--filename", path)


def wait_for(sandbox, name, condition):
    command = ("kubectl", "wait", "--namespace=vision", f"pod/{name}", f"--for=condition={condition}", "--timeout=90s")
    sandbox.run(*command)
    (pod,) = named(sandbox, "pods", name)
    return pod


def test_gpu_notebooks_are_placed_and_up_keeps_the_autoscalers_size(sandbox):
    sandbox.deploy_example("gpu")
    eks, form = sandbox.aws("eks"), notebook_form(sandbox)
    (cluster,) = eks.list_clusters()["clusters"]
    (training,) = (name for name in eks.list_nodegroups(clusterName=cluster)["nodegroups"] if "-training-" in name)
    which = {"clusterName": cluster, "nodegroupName": training}

    def group_of(pod):
        (node,) = named(sandbox, "nodes", pod["spec"]["nodeName"])
        return node["metadata"]["labels"][GROUP]

    start_notebook(sandbox, "one-gpu", {form["gpus"]["value"]["vendor"]: "1"})
    notebook = wait_for(sandbox, "one-gpu", "Ready")
    assert group_of(notebook) == "gpu"
    neighbours = [pod for pod in sandbox.objects("pods") if pod["spec"].get("nodeName") == notebook["spec"]["nodeName"]]
    owners = {owner["kind"] for pod in neighbours for owner in pod["metadata"].get("ownerReferences", ())}
    assert owners == {"DaemonSet"}

    (where,) = (each for each in form["affinityConfig"]["options"] if each["displayName"].startswith("training"))
    (leave,) = (each for each in form["tolerationGroup"]["options"] if each["displayName"].startswith("training"))
    choices = {"affinity": where["affinity"], "tolerations": leave["tolerations"]}
    start_notebook(sandbox, "four-gpus", {"nvidia.com/gpu": "4"}, **choices)
    wait_for(sandbox, "four-gpus", "PodScheduled=false")
    # What the autoscaler would now do.
    eks.update_nodegroup_config(**which, scalingConfig={"desiredSize": 2})
    assert group_of(wait_for(sandbox, "four-gpus", "Ready")) == "training"

    sandbox.expect_no_changes()
    sandbox.run("pulumi", "config", "set", "--path", "kubeflow-eks:nodeGroups.training.max", "5")
    sandbox.run("pulumi", "up", "--yes", "--skip-preview")
    size = eks.describe_nodegroup(**which)["nodegroup"]["scalingConfig"]
    assert size == {"minSize": 0, "desiredSize": 2, "maxSize": 5}
    sandbox.destroy()


def test_the_add_ons_run_and_a_mounted_shared_volume_does_not_block_destroy(sandbox):
    sandbox.deploy_example("addons")
    claims = {claim["metadata"]["namespace"]: claim for claim in named(sandbox, "persistentvolumeclaims", "shared")}
    assert {team: claim["status"]["phase"] for team, claim in claims.items()} == {"speech": "Bound", "vision": "Bound"}
    (shared,) = notebook_form(sandbox)["dataVolumes"]["value"]
    start_notebook(sandbox, "sharing", volumes=[{"name": "shared", **shared["existingSource"]}])
    wait_for(sandbox, "sharing", "Ready")

    (grafana,) = named(sandbox, "pods", "grafana")
    assert "istio-proxy" in [container["name"] for container in grafana["spec"]["initContainers"]]
    alarms = sandbox.aws("cloudwatch").describe_alarms()["MetricAlarms"]
    for_mysql = ["CPUUtilization", "DatabaseConnections", "FreeStorageSpace", "FreeableMemory"]
    for_redis = ["DatabaseMemoryUsagePercentage", "EngineCPUUtilization"]
    assert sorted(alarm["MetricName"] for alarm in alarms) == sorted([*for_mysql, *for_redis])

    sandbox.expect_no_changes()
    sandbox.destroy()
    assert sandbox.aws("efs").describe_file_systems()["FileSystems"] == []
    last_pass = [event["reason"] for event in named(sandbox, "events", "external-dns-clean-up.")]
    assert "Completed" in last_pass
