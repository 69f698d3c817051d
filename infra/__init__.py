"""One environment: what is looked up in the account, and how the components are wired."""

import atexit
import gc

from kubeflow_eks.own_packages import own_packages, shadowed

# The SDKs' classes and upstream's objects all live to the end. Searching them for garbage is a third of a run, so this
# comes before they are imported.
gc.set_threshold(1_000_000)
atexit.register(gc.freeze)

if shadowed() == ["components"]:
    with own_packages():
        from infra import bootstrap, program  # noqa: F401
