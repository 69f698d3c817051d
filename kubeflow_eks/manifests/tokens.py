"""The name that `placeholders` had in 0.1.0, whose manual imports it."""

from kubeflow_eks.manifests.placeholders import *  # noqa: F403
from kubeflow_eks.manifests.placeholders import placeholder

token = placeholder
