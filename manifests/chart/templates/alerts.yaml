{{- if .Values.prometheusRule.enabled }}
{{- $runbooks := trimSuffix "/" .Values.prometheusRule.runbookUrl }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "bucket-guard.metadata" . | nindent 2 }}
    {{- with .Values.prometheusRule.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  groups:
    - name: bucket-guard
      rules:
        - alert: BucketGuardDeletionBlocked
          expr: max by (kind, state) (bucket_guard_oldest_terminating_seconds) > {{ int64 .Values.prometheusRule.blockedForSeconds }}
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: 'A {{ "{{ $labels.kind }}" }} is stuck in Terminating ({{ "{{ $labels.state }}" }}).'
            runbook_url: {{ printf "%s/blocked-deletion.md" $runbooks | quote }}
        - alert: BucketGuardTeardownForced
          # Each series is born at 1, which increase() cannot see.
          expr: |-
            max by (namespace, name, reason) (
              bucket_guard_teardown_force_drop_total
                unless bucket_guard_teardown_force_drop_total offset 30m
              or increase(bucket_guard_teardown_force_drop_total[30m]) > 0
            )
          labels:
            severity: warning
          annotations:
            summary: 'The teardown of {{ "{{ $labels.name }}" }} was forced. Garage may still hold its bucket or key.'
            runbook_url: {{ printf "%s/teardown-forced.md" $runbooks | quote }}
        - alert: BucketGuardCertificateExpiring
          expr: min(bucket_guard_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: The guard's certificate expires within a week.
            runbook_url: {{ printf "%s/guard-down.md#certificate-near-expiry" $runbooks | quote }}
        - alert: BucketGuardDown
          expr: absent(up{job="bucket-guard", namespace={{ .Release.Namespace | quote }}} == 1)
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: No replica of the guard is up. Cascades go unchecked.
            runbook_url: {{ printf "%s/guard-down.md" $runbooks | quote }}
{{- end }}
