"""The load balancer's part in a rollout: it is slow to trust a new target, and goes on using an old one for a while."""

import time
from xml.etree import ElementTree

# Assumed, not measured on AWS. The second is over the 5 s for which Istio's proxy serves by default once it is stopped.
TRUST_SECONDS, FORGET_SECONDS = 15, 8


class Balancer:
    def __init__(self, emulator, group_arn):
        self._client, self._group_arn, self._first_seen, self._last_seen = emulator.client("elbv2"), group_arn, {}, {}

    def targets(self):
        """The addresses that get requests now. It learns of a change only here."""
        now = time.monotonic()
        for each in self._client.describe_target_health(TargetGroupArn=self._group_arn)["TargetHealthDescriptions"]:
            self._first_seen.setdefault(address := each["Target"]["Id"], now)
            self._last_seen[address] = now
        recent = (address for address, seen in list(self._last_seen.items()) if now - seen < FORGET_SECONDS)
        return set(filter(self._trusts, recent))

    def corrected(self, health):
        """An answer to DescribeTargetHealth, in which the emulator calls every target healthy at once."""
        answer = ElementTree.fromstring(health)
        for each in answer.iterfind(".//{*}TargetHealthDescriptions/{*}member"):
            if not self._trusts(each.findtext("{*}Target/{*}Id")):
                each.find("{*}TargetHealth/{*}State").text = "initial"
        return ElementTree.tostring(answer)

    def _trusts(self, address):
        return address in self._first_seen and time.monotonic() - self._first_seen[address] > TRUST_SECONDS
