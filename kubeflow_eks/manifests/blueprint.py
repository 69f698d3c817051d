"""The blueprint: every Kubernetes object of a stack, grouped into releases. It is pure, and precedes any resource."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from kubeflow_eks.findings import Finding, refuse_any
from kubeflow_eks.manifests.catalog import Catalog
from kubeflow_eks.manifests.customising import customise
from kubeflow_eks.manifests.customising.splitting import UserReleases
from kubeflow_eks.manifests.finishing import restarts, shared_cluster
from kubeflow_eks.manifests.finishing.availability import protect_pods
from kubeflow_eks.manifests.finishing.capacity import capacity_errors
from kubeflow_eks.manifests.finishing.patch_releases import set_versions
from kubeflow_eks.manifests.finishing.registry import point_at_registry
from kubeflow_eks.manifests.foundations import autoscaling, istio
from kubeflow_eks.manifests.helpers import ownership
from kubeflow_eks.manifests.helpers.documents import Object
from kubeflow_eks.manifests.helpers.iam import AwsRole
from kubeflow_eks.manifests.helpers.objects import key_of
from kubeflow_eks.manifests.layout import Layout
from kubeflow_eks.manifests.lineup import edits, switched_on
from kubeflow_eks.settings import Settings


@dataclass(frozen=True)
class Blueprint:
    releases: dict[str, list[Object]]
    singles: dict[str, Object]
    """Objects that need a life cycle or an error message of their own, by `Kind/namespace/name`."""
    roles: dict[str, AwsRole]
    """By the key of the service account that takes each."""
    unchecked: tuple[Finding, ...] = ()
    """The user's changes that outlines could not prove."""
    notes: tuple[Finding, ...] = ()
    """The user's changes that work, but may not do what was meant."""
    users: UserReleases = field(default_factory=lambda: UserReleases({}, {}))
    """The releases of `resources` and `charts`."""

    def __iter__(self) -> Iterator[Object]:
        for objects in self.releases.values():
            yield from objects
        yield from self.singles.values()

    @cached_property
    def service_accounts(self) -> dict[str, list[Object]]:
        """By namespace."""
        found: dict[str, list[Object]] = {}
        for item in self:
            if item["kind"] == "ServiceAccount":
                found.setdefault(item["metadata"].get("namespace", ""), []).append(item)
        return found


def draw_blueprint(
    settings: Settings, catalog: Catalog, directory: Mapping[str, Sequence[str]] | None = None
) -> Blueprint:
    layout = Layout(directory=directory or {})
    for _, edit in edits(layout, catalog, settings):
        edit()
    set_versions(layout, settings)
    protect_pods(layout, settings, (name for app in switched_on(settings).values() for name in app.replicated))
    if settings.cluster.existing:
        shared_cluster.keep_apart(layout)
    istio.restart_sidecars(list(layout), settings)
    for item in layout:
        ownership.leave_to_controllers(item)
        autoscaling.mark_pods(item)
        if item["kind"] == "CustomResourceDefinition":
            ownership.keep_definition(item, settings.protect_data)
    report, users = customise(layout, settings, catalog.sources)
    # The last change, so that it covers the user's own. The stamps then restart whatever reads a moved image's name.
    point_at_registry(layout, settings)
    if settings.cluster.existing:
        shared_cluster.label_as_ours(layout)
    else:
        refuse_any(capacity_errors(list(layout), settings))
    restarts.stamp_workloads(list(layout))
    releases = {name: list(objects) for name, objects in layout.releases.items()}
    singles = {key_of(item): item for item in layout.singles}
    return Blueprint(releases, singles, layout.roles, tuple(report.unchecked), tuple(report.notes), users)
