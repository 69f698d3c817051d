from datetime import UTC, datetime, timedelta

import pytest

ID, NOW = "cr-0123456789abcdef0", datetime.now(UTC)
GROUP = {"instanceTypes": ["p5.48xlarge"], "zones": ["eu-west-1a"], "min": 1, "max": 2, "capacityReservationId": ID}
BLOCK = {"capacityReservationId": None, "capacityBlockId": ID, "min": 0}
FITTING = {
    "InstanceType": "p5.48xlarge",
    "AvailabilityZone": "eu-west-1a",
    "InstancePlatform": "Linux/UNIX",
    "State": "active",
    "AvailableInstanceCount": 2,
}
LATER = {"State": "scheduled", "StartDate": NOW + timedelta(days=2), "AvailableInstanceCount": 0}


def examine(aws, group):
    return aws.examine("reservations", {"nodeGroups": {"general": {}, "h100": GROUP | group}})


@pytest.mark.parametrize(
    ("found", "group", "held", "verdict", "words"),
    [
        ({}, {}, 0, "passed", ""),
        ({"AvailableInstanceCount": 0}, {}, 2, "passed", ""),
        ({"AvailableInstanceCount": 0}, {}, 0, "failed", "has room for 0"),
        ({"AvailableInstanceCount": 1}, {}, 0, "warning", "has room for 1"),
        ({"InstanceType": "p4d.24xlarge"}, {}, 0, "failed", "is for p4d.24xlarge"),
        ({"AvailabilityZone": "eu-west-1c"}, {}, 0, "failed", "in eu-west-1c"),
        ({"InstancePlatform": "Windows"}, {}, 0, "failed", "on Windows"),
        ({"State": "expired"}, {}, 0, "failed", "is expired"),
        ({"EndDate": NOW + timedelta(days=3)}, {}, 0, "warning", "ends at"),
        ({"EndDate": NOW + timedelta(days=30)}, {}, 0, "passed", ""),
        ({"ReservationType": "capacity-block"}, {}, 0, "failed", "Give it as capacityBlockId"),
        (LATER, {}, 0, "failed", "is scheduled"),
        (LATER | {"ReservationType": "capacity-block"}, BLOCK, 0, "warning", "is scheduled"),
    ],
)
def test_a_reservation_must_be_what_its_group_takes_it_for(aws, found, group, held, verdict, words):
    asked = {"CapacityReservationIds": [ID]}
    aws.answers("ec2", "describe_capacity_reservations", {"CapacityReservations": [FITTING | found]}, asked)
    aws.answers("ec2", "describe_instances", {"Reservations": [{"Instances": [{"InstanceId": "i-1"}] * held}]})
    outcome = examine(aws, group)
    assert (outcome.verdict, words in str(outcome)) == (verdict, True), str(outcome)


def test_a_reservation_that_does_not_exist_is_named_by_its_key(aws):
    aws.refuses("ec2", "describe_capacity_reservations", "InvalidCapacityReservationId.NotFound")
    assert "nodeGroups.h100.capacityReservationId: does not exist" in str(examine(aws, {}))
