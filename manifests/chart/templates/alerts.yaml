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
          # Each one that was in the last scrape of any replica, so that neither a restart nor a failed scrape changes it.
          # A replica of 0.2.0 gives only their count.
          {{- $forced := `bucket_guard_leftovers{cause="Forced", phase="Released"}` }}
          expr: |-
            (
              max by (namespace, name, reason) (max_over_time(timestamp(bucket_guard_forced_leftovers)[1d:1m]))
              >= scalar(max(max_over_time(timestamp({{ $forced }})[1d:1m])))
            )
            or on () last_over_time(max({{ $forced }})[1d:1m]) > 0
          labels:
            severity: warning
          annotations:
            summary: 'The teardown of {{ `{{ or $labels.name "an object" }}` }} was forced. The storage may still hold its bucket or key.'
            runbook_url: {{ printf "%s/teardown-forced.md" $runbooks | quote }}
        - alert: BucketGuardPurgeHeld
          expr: max by (cause) (bucket_guard_purges_held) > 0
          for: 1m
          labels:
            severity: warning
          annotations:
            summary: 'The guard holds the purge of {{ "{{ $value }}" }} bucket(s) whose claim was deleted ({{ "{{ $labels.cause }}" }}).'
            runbook_url: {{ printf "%s/purge-held.md" $runbooks | quote }}
        - alert: BucketGuardProtectionRemoved
          expr: sum(increase(bucket_guard_admission_reasons_total{reason="ProtectionRemoved", dry_run="false"}[30m])) > 0
          labels:
            severity: warning
          annotations:
            summary: Protection from deletion was lifted from an object.
            runbook_url: {{ printf "%s/protection-removed.md" $runbooks | quote }}
        - alert: BucketGuardDeleteUnchecked
          expr: sum(increase(bucket_guard_admission_reasons_total{reason="NotChecked", decision!="deny", dry_run="false"}[30m])) > 0
          labels:
            severity: warning
          annotations:
            summary: The guard let a request through without knowing which buckets it affects.
            runbook_url: {{ printf "%s/unchecked-delete.md" $runbooks | quote }}
        - alert: BucketGuardFailedOpen
          # The API server's series is born at 1, which increase() cannot see. It is new if that server was scraped without it.
          {{- $failedOpen := `apiserver_admission_webhook_fail_open_count{name=~"(advise|enforce).*[.]bucket-guard[.]internal"}` }}
          expr: |-
            sum(
              increase({{ $failedOpen }}[30m]) > 0
              or (
                {{ $failedOpen }}
                unless last_over_time({{ $failedOpen }}[30m] offset 30m)
                and on (job, instance) max_over_time(up[30m] offset 30m) == 1
              )
            )
          labels:
            severity: warning
          annotations:
            summary: The API server could not reach the guard, and let a request through unchecked.
            runbook_url: {{ printf "%s/unchecked-delete.md" $runbooks | quote }}
        - alert: BucketGuardInventoryStale
          # The range keeps a failed scrape from starting the wait again.
          expr: min by (resource) (last_over_time(bucket_guard_inventory_current[3m])) == 0
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: 'A replica of the guard cannot read {{ "{{ $labels.resource }}" }}.'
            runbook_url: {{ printf "%s/inventory-stale.md" $runbooks | quote }}
        - alert: BucketGuardAuditLinesLost
          expr: sum(increase(bucket_guard_audit_lines_lost_total[30m])) > 0
          labels:
            severity: warning
          annotations:
            summary: The guard dropped log lines, so its record of denials and warnings has a gap.
            runbook_url: {{ printf "%s/audit-lines-lost.md" $runbooks | quote }}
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
