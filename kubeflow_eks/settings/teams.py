"""The `teams` section."""

import re
from collections import Counter
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from kubeflow_eks.settings.section import Section, fault
from kubeflow_eks.settings.values import Count, Email, PolicyArn, PrincipalArn, Quantity, Text, Unique, dns_label

SYSTEM_NAMESPACES = frozenset(
    {
        "cert-manager",
        "default",
        "external-secrets",
        "istio-system",
        "knative-serving",
        "kubeflow",
        "kubeflow-system",
        "monitoring",
        "oauth2-proxy",
    }
)


def _not_a_system_namespace(name: str) -> str:
    if name in SYSTEM_NAMESPACES or name.startswith("kube-"):
        raise fault(f"{name!r} is a system namespace", "Choose another name: it becomes the team's namespace.")
    return name


def _a_plausible_size(quantity: str) -> str:
    if not quantity.endswith(("M", "G", "T", "P", "Mi", "Gi", "Ti", "Pi")):
        raise fault(f"{quantity!r} has no unit of memory or storage", "Write one such as 64Gi.")
    return quantity


def _a_teams_bucket(name: str) -> str:
    # Any other would have its policy overwritten, and could be deleted with the team.
    if not re.fullmatch(r"kubeflow-[a-z0-9-]+-team-[a-z0-9-]+", name):
        fix = "Give the name that `aws s3 ls` shows, such as kubeflow-prod-team-vision-1a2b3c4. For others, use policyArns."
        raise fault(f"{name!r} is not a bucket that a stack made for a team", fix)
    return name


# Helm allows 53 characters for the release, team-NAME.
TeamName = Annotated[Text, dns_label(48), AfterValidator(_not_a_system_namespace)]
Size = Annotated[Quantity, AfterValidator(_a_plausible_size)]


class QuotaSettings(Section):
    cpu: Quantity | None = None
    """The most CPU that the team's pods may request."""
    memory: Size | None = None
    """The most memory that the team's pods may request."""
    gpus: Annotated[Count, Field(ge=0)] | None = None
    """The most GPUs that the team's pods may hold."""
    storage: Size | None = None
    """The most storage that the team's volumes may claim."""


class TeamSettings(Section):
    """One entry of `teams`."""

    owner: Email
    """Administers the team's namespace. Write addresses in the letter case that the sign-in provider uses."""
    members: Annotated[Unique[Email], Field(max_length=500)] = ()
    """May run and change things."""
    viewers: Annotated[Unique[Email], Field(max_length=500)] = ()
    """May look."""
    quota: QuotaSettings = QuotaSettings()
    """Limits on the whole team."""
    policy_arns: Annotated[Unique[PolicyArn], Field(max_length=10)] = ()
    """IAM policies for the team's pods, beyond its own bucket."""
    ci_role_arns: Unique[PrincipalArn] = ()
    """IAM roles that may get a token to submit the team's pipelines."""
    adopt_bucket: Annotated[Text, AfterValidator(_a_teams_bucket)] | None = None
    """The bucket that a removed team left, to be this team's in place of a new one. Set it as you add the team."""

    @model_validator(mode="after")
    def _one_role_each(self) -> Self:
        for address, count in Counter(person.lower() for person in self.people).items():
            if count > 1:
                raise fault(f"gives {address} more than one role", "Keep it in one of owner, members and viewers.")
        return self

    @property
    def people(self) -> tuple[str, ...]:
        return (self.owner, *self.members, *self.viewers)
