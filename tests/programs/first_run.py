"""What a team's member does with the kfp SDK: python first_run.py GATEWAY HOST TOKEN TEAM IMAGE COMMAND"""

import json
import sys
import tempfile

import kfp
from kfp import compiler, dsl

gateway, host, token, team, image, command = sys.argv[1:]


@dsl.container_component
def write(word: str, text: dsl.Output[dsl.Dataset]):
    script = 'mkdir -p "$(dirname "$1")" && echo "$0" > "$1"'
    return dsl.ContainerSpec(image, ["sh", "-c", script], [word, text.path])


@dsl.container_component
def shout(text: dsl.Input[dsl.Dataset], shouted: dsl.Output[dsl.Model]):
    script = 'mkdir -p "$(dirname "$1")" && tr a-z A-Z < "$0" > "$1"'
    return dsl.ContainerSpec(image, ["sh", "-c", script], [text.path, shouted.path])


@dsl.pipeline(name="two-steps")
def two_steps(word: str = "hello"):
    shout(text=write(word=word).outputs["text"])


@dsl.container_component
def fail():
    return dsl.ContainerSpec(image, ["sh", "-c", "echo out of coffee; exit 1"])


@dsl.container_component
def train():
    return dsl.ContainerSpec(image, ["echo", "trained"])


@dsl.pipeline(name="gpu-step")
def gpu_step():
    train().set_accelerator_type("nvidia.com/gpu").set_accelerator_limit(1)


client = kfp.Client(host=f"http://{host}/pipeline", proxy=gateway, existing_token=token, namespace=team)

if job := {"run": (two_steps, {"word": "kubeflow"}), "fail": (fail, {}), "gpu": (gpu_step, {})}.get(command):
    started = client.create_run_from_pipeline_func(*job, namespace=team)
    print(json.dumps({"run": started.run_id, "state": client.wait_for_run_completion(started.run_id, 900, 2).state}))
else:
    with tempfile.NamedTemporaryFile(suffix=".yaml") as package:
        compiler.Compiler().compile(two_steps, package.name)
        pipeline = client.upload_pipeline(package.name, command, namespace=team).pipeline_id
    (version,) = client.list_pipeline_versions(pipeline).pipeline_versions
    experiment = client.create_experiment(command, namespace=team).experiment_id
    body = {"pipeline_id": pipeline} | (
        {"pipeline_version_id": version.pipeline_version_id} if command == "pinned" else {}
    )
    schedule = {"display_name": command, "experiment_id": experiment, "pipeline_version_reference": body}
    schedule |= {"trigger": {"periodic_schedule": {"interval_second": 86400}}, "mode": "ENABLE", "max_concurrency": 1}
    made = client._recurring_run_api.recurring_run_service_create_recurring_run(schedule)
    print(json.dumps({"status": made.status}))
