# A search for the best `x`. Put your own image and command in place of these.
apiVersion: kubeflow.org/v1beta1
kind: Experiment
metadata:
  name: first
spec:
  objective: {type: maximize, objectiveMetricName: score}
  algorithm: {algorithmName: sobol}
  maxTrialCount: 1
  parallelTrialCount: 1
  parameters:
    - {name: x, parameterType: int, feasibleSpace: {min: "1", max: "9"}}
  trialTemplate:
    primaryContainerName: trial
    trialParameters:
      - {name: x, reference: x}
    trialSpec:
      apiVersion: batch/v1
      kind: Job
      spec:
        template:
          spec:
            restartPolicy: Never
            containers:
              - name: trial
                image: public.ecr.aws/docker/library/busybox:1.37.0
                # Katib reads only the last command of a script, so these are one.
                command: [sh, -c, '(sleep 10; echo score=${trialParameters.x}; sleep 5)']
