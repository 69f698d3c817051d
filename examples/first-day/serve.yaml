# A scikit-learn model, saved as model.joblib. Put your team's bucket in place of BUCKET.
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: first
spec:
  predictor:
    model:
      modelFormat: {name: sklearn}
      storageUri: s3://BUCKET/models/first
