config:
  aws:region: eu-west-1
  aws:allowedAccountIds: ["111122223333"]
  acme-ml:maintenanceWindow: sat:02:00-sat:03:00
  kubeflow-eks:include: [shared/base.yaml]
  kubeflow-eks:tier: prod
  kubeflow-eks:tags: {stage: prod}
  kubeflow-eks:cluster:
    allowedCidrs: [203.0.113.0/24]
    admins: [arn:aws:iam::111122223333:role/platform]
  kubeflow-eks:ingress: {host: kubeflow.example.com, hostedZoneId: Z0123456789ABCDEFGHIJ}
  kubeflow-eks:teams:
    vision:
      quota: {cpu: 64}
