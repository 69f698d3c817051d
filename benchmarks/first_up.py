"""How near the graph is to the shortest that it could be."""

from dataclasses import dataclass

from kubeflow_eks.review.order import Order
from kubeflow_eks.review.order.edges import components_around
from kubeflow_eks.review.order.graph import Graph
from kubeflow_eks.review.plan import RELEASE, Plan, Resource
from kubeflow_eks.review.timeline.durations import typical_seconds
from kubeflow_eks.review.timeline.schedule import Schedule
from kubeflow_eks.review.timeline.steps import TEAM

# What is meant to be built while the cluster is, by the start of its type.
_BESIDE_THE_CLUSTER = {
    "RDS": "aws:rds/",
    "Redis": "aws:elasticache/",
    "certificate": "aws:acm/",
    "load balancer": "aws:lb/",
}


@dataclass(frozen=True)
class FirstUp:
    """Modelled seconds."""

    critical_path: int
    floor: int
    """The network, the cluster, the nodes and the slowest chain of needs, with all beside the cluster ready at once."""
    added_by: dict[str, int]
    """How much sooner it would end if each of RDS, Redis, the certificate and the load balancer took no time."""

    @property
    def ratio(self) -> float:
        return self.critical_path / self.floor


def model_first_up(plan: Plan) -> FirstUp:
    order, seconds = Order(plan), typical_seconds(plan)

    def total(graph: Graph, *instant: str) -> int:
        return Schedule(graph, {one: 0 if one.type.startswith(instant) else seconds[one] for one in seconds}).total

    actual = total(order.graph)
    added = {name: actual - total(order.graph, types) for name, types in _BESIDE_THE_CLUSTER.items()}
    return FirstUp(actual, total(order.needed, *_BESIDE_THE_CLUSTER.values()), added)


def longest_release_chain(plan: Plan) -> list[str]:
    """The names of the most releases that are installed one after another. Teams' releases do not count."""
    steps = {resource: int(resource.type == RELEASE and not _in_a_team(resource, plan)) for resource in plan.resources}
    return [resource.name for resource in Schedule(Graph.of(plan), steps).critical_path() if steps[resource]]


def _in_a_team(resource: Resource, plan: Plan) -> bool:
    return any(component.type == TEAM for component in components_around(resource, plan))
