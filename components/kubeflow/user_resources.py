"""The objects under `resources` and `charts`. They may use anything in the cluster, so they come last and go first."""

from collections.abc import Iterable

import pulumi

from components.component import Component
from components.release import Installer
from kubeflow_eks.manifests.customising.resources import DEPENDENTS, RELEASE


class UserResources(Component):
    def __init__(self, name: str, *, installer: Installer, opts: pulumi.ResourceOptions | None = None) -> None:
        super().__init__("kubeflow:UserResources", name, opts)
        made: dict[str, pulumi.Resource] = {}

        def install(release: str, after: Iterable[str]) -> None:
            if release in installer.blueprint.releases:
                made[release] = installer.release(
                    release, self.child(after=[made[one] for one in after if one in made])
                )

        install(RELEASE, ())
        for chart, others in installer.blueprint.charts.items():
            # Its namespace, and any Secret or ConfigMap that its values name.
            install(chart, [RELEASE, *sorted(others)])
        # Helm resolves every kind before it installs any, so a CRD's own objects need a later release.
        install(DEPENDENTS, list(made))
        self.register_outputs({})
