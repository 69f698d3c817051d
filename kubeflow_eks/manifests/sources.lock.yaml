# Every upstream source, by commit. `sha256` covers the files under `paths`; `make bump` rewrites a pin.
kubeflow:
  repository: kubeflow/community-distribution
  version: 26.03.1
  commit: f09f3eeaa25cc852665f460497a42b7fc68639ac
  paths: [applications, common]
  skip: [applications/kserve/kserve/kserve.yaml, applications/kserve/kserve/kserve_kubeflow.yaml]
  sha256: eb64089fdb7ce7fdeaf4f77ff03dbd688dba1e81d5c9ed8345575d0bdcd9b6f7
argo:
  repository: argoproj/argo-workflows
  version: v3.7.3
  commit: bded09fe4abd37cb98d7fc81b4c14a6f5034e9ab
  paths: [manifests/base/crds/minimal, manifests/base/workflow-controller, manifests/cluster-install-no-crds]
  sha256: 6f7d1144ea2e0cd73fe4855d4b0b9a7306c5feecc3450caf9f9a3b33b05cf970
jobset:
  repository: kubernetes-sigs/jobset
  version: v0.11.0
  commit: f7035a420bb6ebfe7f05494ce2fdff12ade319bf
  paths: [config]
  sha256: e42257792470074c99fd75cad476a9ad46827d3eaf53345331436c146f154d56
kserve:
  repository: kserve/kserve
  version: v0.18.0
  commit: 3a432a84880407b15c63f458080258838eff2792
  paths: [config]
  sha256: b0d8fbe21b4810e22b06367a6777fdd52b22ec84f3e860959c5c2139a55aab0c
external-secrets:
  repository: external-secrets/external-secrets
  version: 2.8.0
  commit: 6f1eed573faac17c3272c576cfd419a5b40db25d
  paths: [deploy/charts/external-secrets, deploy/crds/bundle.yaml]
  sha256: 360eeb294c18006815d5507990c3a3f54f5bed51100699a309f27c1afb521b2b
load-balancer-controller:
  repository: aws/eks-charts
  version: 3.5.0
  commit: 5239609242f3430be50fb0b714a24d3ef2b47983
  paths: [stable/aws-load-balancer-controller]
  sha256: b08c5464569b02245fccb329bf83d317dd84b1145d015cae549a8ff8f19528eb
cluster-autoscaler:
  repository: kubernetes/autoscaler
  version: 9.59.0
  commit: 5a0b98e45f896e98132737240ac131a519d3b33d
  paths: [cluster-autoscaler/charts/cluster-autoscaler, cluster-autoscaler/config/flags/flags.go]
  sha256: a1adbff7d412b261885151fbacfe0ef52a60e9830e46caf579f099cc67cf92d4
nvidia-device-plugin:
  repository: NVIDIA/k8s-device-plugin
  version: 0.20.0
  commit: 1b826acc6af3079d8923bac395c3124b8861a9a6
  paths: [deployments/helm/nvidia-device-plugin]
  sha256: 3a7e71c47985cece756b43729afa63e3fc2c9051f6f8a9efa10658e3ed0d0c0f
efs-csi-driver:
  repository: kubernetes-sigs/aws-efs-csi-driver
  version: 4.4.1
  commit: 3fcc6bdd7533a4cfd15643b31593f7ff154584c9
  paths: [charts/aws-efs-csi-driver]
  sha256: 32e9654e98727dae97ac9661c73634a8fca5cb7d00802638c92324b5b81ee2ce
fluent-bit:
  repository: aws/eks-charts
  version: 0.2.0
  commit: 5239609242f3430be50fb0b714a24d3ef2b47983
  paths: [stable/aws-for-fluent-bit]
  sha256: 0728c597cc3c709882e14d81db01bc9482cfd6354bf99910de2e6eea821a9039
external-dns:
  repository: kubernetes-sigs/external-dns
  version: 1.21.1
  commit: 9f26451346774099a8b3e3e5cc46a53bf2fd1461
  paths: [charts/external-dns, docs/flags.md]
  sha256: ea96b3b2d1ac494f51e7021542b970d3774f744e40f0aa51ed88bcd4eb156aab
prometheus:
  repository: prometheus-community/helm-charts
  version: 88.5.3
  commit: ea930baeebeba39f56d6b44e351f23b2a072a600
  paths: [charts/kube-prometheus-stack, charts/kube-state-metrics, charts/prometheus-node-exporter]
  sha256: 6c445e42bb50b0d9a9c8f3c54616ac81fd2c797f20277dfa0566dee23f4b13ac
grafana:
  repository: grafana-community/helm-charts
  version: 12.11.1
  commit: 864f7794683680e5100a38670e103c4fa6e37e29
  paths: [charts/grafana]
  sha256: 895dc4c8a17513e2010ab3312e080796e6ebd54cf9adaca23c34a3db003eb071
efa-device-plugin:
  repository: aws/eks-charts
  version: v0.5.30
  commit: 5239609242f3430be50fb0b714a24d3ef2b47983
  paths: [stable/aws-efa-k8s-device-plugin]
  sha256: 5e882739112fb4fb3d4bc6a75fa1147f41ee9c4b93b8fd81bca000005afd73e9
kueue:
  repository: kubernetes-sigs/kueue
  version: v0.19.2
  commit: 8eab68778fc1b52affe165fdf5af29d1e9b4f3cb
  paths: [charts/kueue]
  sha256: 7580edb3936b2d667a165ead8ca1950364f05f7a0663d2ea89f612c3d0691f88
dcgm-exporter:
  repository: NVIDIA/dcgm-exporter
  version: 4.8.2
  commit: 691c92762eb551313c825f6efe4ceeee20982801
  paths: [deployment]
  sha256: 636bb42ff4c4ba8b0b37c36147304b198051c4d9982bf6e569aa7b34da753dc9
