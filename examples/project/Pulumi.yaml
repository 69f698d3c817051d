name: acme-ml
description: Kubeflow on Amazon EKS, with a data lake
runtime:
  name: python
  options:
    virtualenv: .venv
config:
  maintenanceWindow: sun:02:00-sun:03:00
