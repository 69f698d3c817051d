from tests.review.test_commands import run
from tests.stacks import objects_of, plan_of


def about(key, plan):
    return [warning for warning in plan.warnings if warning.startswith(f"{key}:")]


def test_prod_hears_of_docker_hubs_limit_until_it_has_a_registry():
    (note,) = about("images.registry", plan_of("prod"))
    assert "Docker Hub" in note and "kubeflow-eks images --copy" in note
    assert not about("images.registry", plan_of("prod", images={"registry": "ecr"}))
    assert not about("images.registry", plan_of("dev"))


def test_a_note_neither_fails_check_nor_counts_as_unchecked():
    finished = run("check", "--stack", "prod")
    assert "Note: images.registry: is unset" in finished.stderr
    assert (finished.returncode, finished.stdout.partition(":")[0]) == (0, "Pulumi.prod.yaml passes")


def test_a_file_that_does_not_choose_keeps_its_culling_and_hears_what_that_stops():
    def culling(plan):
        (config,) = (item["data"] for item in objects_of(plan, "ConfigMap") if "CULL_IDLE_TIME" in item.get("data", {}))
        return config["ENABLE_CULLING"], config["CULL_IDLE_TIME"], len(about("apps.notebooks.idleMinutes", plan))

    assert culling(plan_of(apps={})) == ("true", "240", 1)
    assert culling(plan_of(apps={"notebooks": {"idleMinutes": 240}})) == ("true", "240", 0)
    assert [culling(plan_of(stack)) for stack in ("dev", "staging", "prod")] == [("false", "0", 0)] * 3


def test_a_file_that_does_not_choose_keeps_its_models_open_and_hears_of_it_on_prod():
    def access(plan):
        (first, *_) = (
            item["spec"]["rules"] for item in objects_of(plan) if item["metadata"]["name"] == "allow-knative"
        )
        return "everyone" if first[0].keys() == {"to"} else "team", len(about("apps.kserve.access", plan))

    assert [access(plan_of(stack, apps={})) for stack in ("dev", "prod")] == [("everyone", 0), ("everyone", 1)]
    assert access(plan_of("prod", apps={"kserve": {"access": "everyone"}})) == ("everyone", 0)
    assert [access(plan_of(stack)) for stack in ("dev", "staging", "prod")] == [("team", 0)] * 3
