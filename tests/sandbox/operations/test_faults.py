"""Five lives of one stack, each with four faults: `make test-faults`.

The first fault of a life hits its first `up`, and the others each hit a rotation. After each, one `up` must converge
with nothing lost. The used stack is then destroyed in one pass, and the next life brings it back under the same name.
"""

import os
import random
import time

import pytest

from kubeflow_eks.resource_types import facts_of, kind_of_type
from tests.sandbox.operations.live import (
    Live,
    data_lost_in,
    data_of,
    kill,
    press_ctrl_c,
    restart_dashboard,
    use,
)
from tests.stacks import NO_APP

pytestmark = [pytest.mark.sandbox, pytest.mark.long]

SEED = os.environ.get("SEED") or "1"
# No more than each run has, in all and in the cluster.
FIRST_UP, ROTATION = {"": 120, "kubernetes:": 14}, {"": 16, "kubernetes:": 7}


def interrupted(how, of=""):
    def fault(live, chance, steps):
        with live.running("up", chance.randint(1, steps[of]), of) as run:
            time.sleep(chance.uniform(0, 1))
            how(live, run)
        print(live.cli("recover", "--yes"))

    return fault


def take_the_api_server_away(live, run):
    with live.faults.api_server_away():
        time.sleep(5)


def unpullable_image(live, chance, steps):
    with live.faults.unpullable("dashboard/dashboard"):
        live.deploy(succeeds=False)
        assert "cannot be pulled" in live.cli("status", succeeds=False)


def crashing_job(live, chance, steps):
    with live.faults.crashing("mysql"):
        live.deploy(succeeds=False)
        assert "Job kubeflow/katib-database > Pod" in live.cli("status", succeeds=False)
    assert ("ended", "create-replacement", "kubernetes:batch/v1:Job", "katib-database") in live.deploy()


def denied_secret(live, chance, steps):
    with live.secrets_denied() as role:
        live.deploy(succeeds=False)
        assert f"{role}: is refused" in live.cli("status", succeeds=False)


def aws_error(live, chance, steps):
    with live.faults.aws_denying(chance.choice(["rds", "secretsmanager"])):
        live.deploy(succeeds=False)
    print(live.cli("recover", "--yes"))


def throttling(live, chance, steps):
    with live.faults.aws_throttling("secretsmanager") as tally:
        live.deploy()
        assert tally.stat().st_size > 0


killed = interrupted(lambda live, run: kill(run))
killed_in_the_cluster = interrupted(lambda live, run: kill(run), "kubernetes:")
ctrl_c = interrupted(lambda live, run: press_ctrl_c(run))
ctrl_c_in_the_cluster = interrupted(lambda live, run: press_ctrl_c(run), "kubernetes:")
api_server_away = interrupted(take_the_api_server_away, "kubernetes:")

LIVES = [
    (killed, killed_in_the_cluster, api_server_away, crashing_job),
    (killed_in_the_cluster, killed, aws_error, throttling),
    (api_server_away, killed_in_the_cluster, ctrl_c, unpullable_image),
    (ctrl_c_in_the_cluster, killed, denied_secret, killed_in_the_cluster),
    (aws_error, killed, api_server_away, ctrl_c_in_the_cluster),
]


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    stack = Live(tmp_path_factory.mktemp("faults"))
    try:
        stack.start(apps=NO_APP | {"katib": True}, readyTimeoutSeconds=30)
        yield stack
    finally:
        stack.down()


@pytest.mark.parametrize("life", range(len(LIVES)))
def test_each_fault_is_mended_by_one_up_and_the_stack_goes_in_one_pass(live, life):
    chance, (first, *others) = random.Random(f"{SEED} {life}"), LIVES[life]
    first(live, chance, FIRST_UP)
    live.deploy()
    data = use(live)
    for number, fault in enumerate(others, 2 + 10 * life):
        live.set(rotation={"database": number, "cookie": number}, patches=[restart_dashboard(f"n{number}")])
        fault(live, chance, ROTATION)
        assert data_lost_in(live.deploy()) == []
        assert data_of(live) == data
        live.cli("status")
    live.pulumi("up", "--yes", "--skip-preview", "--expect-no-changes")
    destroy_in_one_pass(live)


def test_recover_finds_and_adopts_every_kind_of_resource_in_aws(live):
    """The state is made to say that each creation was cut off, which no single interruption could do."""
    live.deploy()
    data, before = use(live), live.in_aws()

    def cut_off(deployment):
        ours = [entry for entry in deployment["resources"] if entry["type"].startswith("aws:")]
        for entry in (entry for entry in ours if not facts_of(kind_of_type(entry["type"])).safe_to_repeat):
            begun = {key: value for key, value in entry.items() if key not in ("id", "outputs")}
            deployment.setdefault("pending_operations", []).append({"type": "creating", "resource": begun})
            entry |= {"id": "forgotten", "pendingReplacement": True}

    live.edit_checkpoint(cut_off)
    live.cli("recover", "--yes")
    assert [entry["urn"] for entry in live.resources() if entry.get("id") == "forgotten"] == []
    assert data_lost_in(live.deploy()) == []
    assert data_of(live) == data
    assert {call: len(names) for call, names in live.in_aws().items()} == {
        call: len(names) for call, names in before.items()
    }
    destroy_in_one_pass(live)


def test_a_stack_goes_in_one_pass_straight_after_an_upgrade(live):
    """Its state then has the add-ons before the nodes."""
    live.deploy()
    use(live)
    live.set(cluster={"version": "1.36"})
    live.deploy()
    live.pulumi("preview", "--expect-no-changes")
    destroy_in_one_pass(live)
    live.set(cluster={"version": "1.35"})


def destroy_in_one_pass(live):
    live.pulumi("destroy", "--yes", "--skip-preview")
    assert live.resources() == []
    assert live.in_aws() == {}
    assert live.cluster.objects(["persistentvolumes"]) == []
