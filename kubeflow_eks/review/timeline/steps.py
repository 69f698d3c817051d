"""A schedule at the level that people think in: components and releases."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from kubeflow_eks.review.order.edges import components_around
from kubeflow_eks.review.plan import RELEASE, Plan, Resource
from kubeflow_eks.review.timeline.schedule import Schedule

TEAM = "kubeflow-eks:kubeflow:Team"


@dataclass(frozen=True)
class Step:
    name: str
    resources: list[Resource]
    in_cluster: bool
    after: list[str]
    """The steps that it waits for, less those that another of them implies."""


def steps_of(plan: Plan, schedule: Schedule) -> list[Step]:
    """AWS first, then the cluster, each in the order in which they start."""
    names = _step_names(plan)
    members: dict[str, list[Resource]] = defaultdict(list)
    for resource, name in names.items():
        members[name].append(resource)
    steps = []
    for name, resources in members.items():
        awaited = {other for one in resources for other in _awaited(one, schedule) if names[other] != name}
        nearest = [one for one in awaited if not any(schedule.graph.waits(other, one) for other in awaited)]
        nearest.sort(key=lambda one: (-schedule.end[one], one.urn))
        in_cluster = any(resource.type.startswith("kubernetes:") for resource in resources)
        steps.append(Step(name, resources, in_cluster, list(dict.fromkeys(names[one] for one in nearest))))

    def position(step: Step) -> tuple[bool, int, bool, int, str]:
        slowest = max(step.resources, key=lambda one: (schedule.end[one] - schedule.start[one], one.urn))
        start = schedule.start[slowest]
        return step.in_cluster, start // 60, bool(step.after), start, step.name

    return sorted(steps, key=position)


def _step_names(plan: Plan) -> dict[Resource, str]:
    outermost = {one: [one, *components_around(one, plan)][-1] for one in plan.resources if _is_drawn(one)}
    releases = Counter(outermost[release] for release in plan.of_type(RELEASE))
    names = {}
    for resource, component in outermost.items():
        if component.type == TEAM:
            names[resource] = "teams"
        elif resource.type == RELEASE and releases[component] > 1:
            names[resource] = resource.name
        elif component.type.startswith("kubeflow-eks:aws:"):
            # These are all named after the stack.
            names[resource] = re.sub("(?<=[a-z])(?=[A-Z])", " ", component.type.rpartition(":")[2]).lower()
        else:
            names[resource] = component.name
    return names


def _awaited(resource: Resource, schedule: Schedule) -> Iterator[Resource]:
    for other in schedule.graph.edges[resource]:
        yield from [other] if _is_drawn(other) else _awaited(other, schedule)


def _is_drawn(resource: Resource) -> bool:
    return not (resource.is_group or resource.type.startswith("pulumi:"))
