config:
  aws:region: eu-west-1
  kubeflow-eks:include: [shared/base.yaml]
  kubeflow-eks:tier: dev
  kubeflow-eks:protectData: false
  kubeflow-eks:tags: {stage: dev}
  kubeflow-eks:apps: {pipelines: false, katib: false, trainer: false, kserve: false}
