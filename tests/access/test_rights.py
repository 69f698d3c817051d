"""On upstream's full roles, aggregated as Kubernetes would: who may do what. Every app asks RBAC about its caller."""

import pytest

from kubeflow_eks.review.order.admission import matches
from tests.access.stack import shared_plan
from tests.stacks import object_of, objects_of

pytestmark = pytest.mark.upstream

PIPELINES = "pipelines.kubeflow.org"
CI = "system:serviceaccount:vision:pipelines-ci"
UI = "system:serviceaccount:kubeflow:ml-pipeline-ui"
MEMBER, VIEWER = "member@example.com", "viewer@example.com"


def rules_of(plan, role):
    selectors = role.get("aggregationRule", {}).get("clusterRoleSelectors", ())
    parts = [
        part
        for part in objects_of(plan, "ClusterRole")
        if any(matches(selector, part["metadata"].get("labels") or {}) for selector in selectors)
    ]
    return [*(role.get("rules") or ()), *(rule for part in parts for rule in rules_of(plan, part))]


def roles_of(plan, user, namespace):
    for binding in objects_of(plan, "RoleBinding") + objects_of(plan, "ClusterRoleBinding"):
        users = map(user_name, binding.get("subjects", ()))
        if binding["metadata"].get("namespace") in (None, namespace) and user in users:
            kind, name = binding["roleRef"]["kind"], binding["roleRef"]["name"]
            yield object_of(plan, kind, name, namespace if kind == "Role" else None)


def may(user, verb, resource, namespace="vision"):
    plan, (name, _, group) = shared_plan(sources="upstream"), resource.partition(".")
    wanted = {"verbs": verb, "resources": name, "apiGroups": group}
    return any(
        all({value, "*"} & set(rule.get(field, ())) for field, value in wanted.items())
        for role in roles_of(plan, user, namespace)
        for rule in rules_of(plan, role)
    )


def user_name(subject):
    prefix = f"system:serviceaccount:{subject.get('namespace')}:" if subject["kind"] == "ServiceAccount" else ""
    return prefix + subject["name"]


@pytest.mark.parametrize("resource", ["experiments", "runs", "jobs", "pipelines"])
def test_ci_can_submit_and_follow_runs_in_its_own_team_alone(resource):
    for verb in ("create", "get", "list"):
        assert may(CI, verb, f"{resource}.{PIPELINES}")
        assert not may(CI, verb, f"{resource}.{PIPELINES}", "vision-2")


def test_ci_has_nothing_but_pipelines():
    assert not any(may(CI, "get", resource) for resource in ("secrets", "pods", "notebooks.kubeflow.org"))


@pytest.mark.parametrize(
    ("verb", "resource", "viewer"),
    [
        ("list", f"runs.{PIPELINES}", True),
        ("get", "viewers.kubeflow.org", True),
        ("list", "notebooks.kubeflow.org", True),
        ("list", "experiments.kubeflow.org", True),
        ("list", "inferenceservices.serving.kserve.io", True),
        ("create", f"runs.{PIPELINES}", False),
        ("create", "viewers.kubeflow.org", False),
        ("create", "notebooks.kubeflow.org", False),
        ("get", "secrets", False),
    ],
)
def test_a_member_works_a_viewer_looks_and_neither_does_so_in_another_team(verb, resource, viewer):
    assert (may(MEMBER, verb, resource), may(VIEWER, verb, resource)) == (True, viewer)
    assert not any(may(person, verb, resource, "vision-2") for person in (MEMBER, VIEWER))


@pytest.mark.parametrize(
    "resource",
    [
        "virtualservices.networking.istio.io",
        "authorizationpolicies.security.istio.io",
        "targetgroupbindings.elbv2.k8s.aws",
    ],
)
def test_a_member_cannot_change_what_the_gateway_routes_or_admits(resource):
    assert not may(MEMBER, "create", resource)


@pytest.mark.parametrize("namespace", ["kubeflow", "vision"])
def test_the_pipelines_ui_reads_logs_and_no_secret(namespace):
    assert may(UI, "get", "pods/log", namespace)
    assert not any(may(UI, verb, "secrets", namespace) for verb in ("get", "list"))
