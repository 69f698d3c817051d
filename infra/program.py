"""From the stack's configuration to its platform."""

import pulumi

from infra.account import look_up_account
from infra.platform import Platform
from kubeflow_eks.findings import Refusal
from kubeflow_eks.manifests.blueprint import draw_blueprint
from kubeflow_eks.manifests.catalog import Catalog
from kubeflow_eks.manifests.sources import requested_sources
from kubeflow_eks.settings.engine import load_from_engine
from kubeflow_eks.settings.notes import notes


def build_platform() -> Platform:
    """Whatever can be refused is refused before the first resource."""
    try:
        settings = load_from_engine()
        catalog = Catalog(requested_sources())
        blueprint = draw_blueprint(settings, catalog)
        account = look_up_account(settings, catalog.sources)
    except Refusal as refusal:
        # Pulumi prints this kind of error with no traceback.
        raise pulumi.RunError(f"Nothing was changed. Mend this first:\n{refusal}") from refusal
    for finding in (*notes(settings), *blueprint.unchecked):
        pulumi.log.warn(str(finding))
    return Platform(settings, account, blueprint)
