"""Who reaches a team's models, Services and notebooks. A token here is its claims, as JSON."""

import json

import pytest

from tests.access.network import Pod
from tests.access.sidecars import received
from tests.access.stack import TEAMS, shared_plan
from tests.access.test_gateway import CI, PERSON, bearer
from tests.stacks import object_of

API, FOR_VISION = "https://kubernetes.default.svc", "kubeflow-models/vision"
ACTIVATOR = Pod("knative-serving", "activator", {"app": "activator"})
NOTEBOOK = Pod("vision", "default-editor", {"notebook-name": "lab"})
REVISION = {"knative-serving-namespace": "vision", "knative-serving-revision": "iris-predictor-00001"}


@pytest.fixture
def plan():
    friends = {"owner": "Friend@example.com", "viewers": ["friends.viewer@example.com"]}
    teams = TEAMS | {"vision": TEAMS["vision"] | {"modelCallers": ["friends"]}, "friends": friends}
    return shared_plan(teams=teams)


def person(name):
    return PERSON | {"email": name and f"{name}@example.com"}


def pod(team, audience=API):
    return {"iss": CI["iss"], "aud": [audience], "sub": f"system:serviceaccount:{team}:default-editor"}


@pytest.fixture(params=["activator", "predictor", "transformer", "explainer"])
def call_model(request, plan):
    target = ACTIVATOR if request.param == "activator" else Pod("vision", "default", {"component": request.param})
    claimed = REVISION | dict.fromkeys(("kubeflow-caller", "kubeflow-userid"), "owner@example.com")
    return lambda headers: received(plan, target, port=8012, headers=claimed | headers)


@pytest.mark.parametrize(
    "claims",
    [*map(person, ("owner", "member", "MEMBER", "friend")), pod("vision"), CI, pod("friends", FOR_VISION)],
    ids=json.dumps,
)
def test_a_model_answers_its_team_and_its_callers_and_never_sees_their_token(call_model, claims):
    assert "authorization" not in call_model(bearer(claims))


@pytest.mark.parametrize(
    "claims",
    [
        *map(person, ("other", "viewer", "friends.viewer", None)),
        person("owner") | {"aud": "another-app"},
        pod("vision-2"),
        pod("vision-2", FOR_VISION),
        pod("friends"),
        # What the owner of a model that vision calls could have captured.
        pod("vision", "kubeflow-models/friends"),
        pod("vision") | {"iss": PERSON["iss"], "aud": PERSON["aud"]},
        None,
    ],
    ids=json.dumps,
)
def test_a_model_refuses_everyone_else(call_model, claims):
    assert call_model(bearer(claims) if claims else {}) in (401, 403)


def test_a_model_knows_the_activator_which_calls_it_through_its_service(plan):
    model = Pod("vision", "default", {"component": "predictor"})
    assert [received(plan, model, ACTIVATOR.identity, port=port) for port in (8012, 8013, 8080)] == [{}, {}, 403]
    assert object_of(plan, "ConfigMap", "config-network")["data"]["mesh-compatibility-mode"] == "enabled"
    assert object_of(plan, "Sidecar", "activator")["spec"]["egress"] == [{"hosts": ["*/*"]}]


@pytest.mark.parametrize("port", [8012, 8013, 8112])
def test_the_activator_serves_a_teams_sidecars_only_a_named_revision_of_that_team(plan, port):
    def call(caller, **changes):
        headers = {name: value for name, value in (REVISION | changes).items() if value is not None}
        return received(plan, ACTIVATOR, f"{caller}/default", port=port, headers=headers)

    assert (call("vision"), call("vision-2")) == (REVISION, 403)
    assert {call("vision", **{name: value}) for name in REVISION for value in ("", None)} == {403}


def test_the_autoscaler_may_probe_the_activator(plan):
    probe = {"k-network-probe": "activator"}
    assert [
        received(plan, ACTIVATOR, port=8012, path=path, headers=probe) for path in ("/healthz", "//healthz", "/")
    ] == [probe, probe, 403]
    assert received(plan, ACTIVATOR, port=8012, path="/healthz") == 403


def test_a_callers_pod_can_have_the_token_for_those_models(plan):
    spec = object_of(plan, "PodDefault", "models-of-vision", "friends")["spec"]
    token = spec["volumes"][0]["projected"]["sources"][0]["serviceAccountToken"]
    assert token["audience"] == FOR_VISION
    assert f"{spec['volumeMounts'][0]['mountPath']}/{token['path']}" == "/var/run/secrets/models/vision/token"


def test_a_step_calls_its_teams_service_with_its_token_and_the_services_own_key_arrives(plan):
    def call(claims):
        return received(plan, NOTEBOOK, headers={"kubeflow-token": json.dumps(claims), "authorization": "Bearer key"})

    assert call(pod("vision")) == {"authorization": "Bearer key"}
    assert {call(claims) for claims in (pod("vision-2"), pod("friends", FOR_VISION), pod("vision", "other"))} == {403}


@pytest.mark.parametrize("port", [8888, 6006])
@pytest.mark.parametrize("caller", ["", "vision-2/default", "istio-system/istio-ingressgateway-service-account"])
def test_only_the_team_reads_a_notebooks_metrics(plan, port, caller):
    assert received(plan, NOTEBOOK, caller, port=port, path="/metrics") == 403
    assert received(plan, NOTEBOOK, "vision/default", port=port, path="/metrics") == {}


@pytest.mark.parametrize("role", ["driver", "connect-server"])
def test_sparks_executors_have_no_sidecar_and_reach_only_their_drivers_own_ports(plan, role):
    driver = Pod("vision", "spark-operator-spark", {"spark-role": role})
    assert [received(plan, driver, port=port) for port in (7078, 7079, 4040, 15002)] == [{}, {}, 403, 403]
    for webhook in object_of(plan, "MutatingWebhookConfiguration", "istio-sidecar-injector")["webhooks"]:
        assert {"key": "spark-role", "operator": "NotIn", "values": ["executor"]} in webhook["objectSelector"][
            "matchExpressions"
        ]
