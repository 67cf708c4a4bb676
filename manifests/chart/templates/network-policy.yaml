{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "bucket-guard.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "bucket-guard.selector" . | nindent 6 }}
  # Egress is left alone: the API server's address and port differ by cluster.
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: webhook
      {{- with .Values.networkPolicy.webhookFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    - ports:
        - port: metrics
      {{- with .Values.networkPolicy.metricsFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
