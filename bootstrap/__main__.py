"""Run once for each environment, in a stack of the same name. See `kubeflow-eks docs pull-requests`."""

import pulumi

from kubeflow_eks.api import bootstrap

for name, value in bootstrap().items():
    pulumi.export(name, value)
