apiVersion: kubeflow.org/v1alpha1
kind: PodDefault
metadata:
  name: package-mirror
spec:
  desc: Install Python packages from the company's mirror
  selector:
    matchLabels: {package-mirror: "true"}
  env:
    - {name: PIP_INDEX_URL, value: "https://packages.example.com/simple"}
