apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "bucket-guard.metadata" . | nindent 2 }}
spec:
  # Not minAvailable, which would stop node drains for good at one replica.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "bucket-guard.selector" . | nindent 6 }}
