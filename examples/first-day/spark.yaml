# Spark's own estimate of pi, on two executors.
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: first
spec:
  type: Python
  mode: cluster
  image: docker.io/library/spark:4.0.1
  sparkVersion: 4.0.1
  mainApplicationFile: local:///opt/spark/examples/src/main/python/pi.py
  driver: {cores: 1, memory: 512m, serviceAccount: spark-operator-spark}
  executor: {cores: 1, memory: 512m, instances: 2}
