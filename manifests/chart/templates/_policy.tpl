{{/* The policy's settings for each namespace, as the matchConditions in _generated.tpl need them. */}}

{{/* Takes the policy. Returns JSON: {all: [{pattern, flags}], any: {…}}, with the top level last. */}}
{{- define "bucket-guard.settings" -}}
{{- $policy := . }}
{{- $any := dict "anyEnforces" false "anyProtects" false "anyAuthorizes" false "anyTwoPerson" false "mixedModes" false }}
{{- $result := dict "all" list "any" $any }}
{{- range $entry := append ($policy.namespaces | default list) dict }}
  {{- $local := dict }}
  {{- range $key := list "mode" "nonEmptyDelete" "protectByDefault" "unprotect" "purgeDelay" }}
    {{- $_ := set $local $key (toString (get (hasKey $entry $key | ternary $entry $policy) $key)) }}
  {{- end }}
  {{- $flags := dict "enforces" (eq $local.mode "enforce") "deniesNonEmpty" (eq $local.nonEmptyDelete "deny") }}
  {{- $_ := set $flags "protectsByDefault" (eq $local.protectByDefault "true") }}
  {{- $_ := set $flags "authorizes" (has $local.unprotect (list "authorized" "two-person")) }}
  {{- $_ := set $flags "twoPerson" (eq $local.unprotect "two-person") }}
  {{- $_ := set $flags "delaysPurge" (regexMatch "[1-9]" $local.purgeDelay) }}
  {{- $names := list }}
  {{- range $entry.match }}
    {{- $names = append $names (toString . | regexQuoteMeta | replace "\\*" ".*") }}
  {{- end }}
  {{- $_ := set $result "all" (append $result.all (dict "pattern" (printf "^(%s)$" (join "|" $names)) "flags" $flags)) }}
  {{- $_ := set $any "anyEnforces" (or $any.anyEnforces $flags.enforces) }}
  {{- $_ := set $any "anyAuthorizes" (or $any.anyAuthorizes $flags.authorizes) }}
  {{- $_ := set $any "anyTwoPerson" (or $any.anyTwoPerson (and $flags.enforces $flags.twoPerson)) }}
  {{- $_ := set $any "anyProtects" (or $any.anyProtects (and $flags.enforces (or $flags.protectsByDefault $flags.twoPerson))) }}
{{- end }}
{{- range $result.all }}
  {{- $_ := set .flags "failsClosed" (or .flags.enforces (not $any.anyEnforces)) }}
  {{- if not .flags.failsClosed }}{{ $_ := set $any "mixedModes" true }}{{ end }}
{{- end }}
{{- toJson $result }}
{{- end }}

{{/* Takes the policy. Returns JSON: the lists that the providers' terms name, and whether they have anything. */}}
{{- define "bucket-guard.lists" -}}
{{- $lists := dict "controllers" .controllers "plainDrivers" list "sidecarDrivers" list "purgingDrivers" list "sidecars" list "sidecarPairs" list "provisioners" list "provisionerPairs" list }}
{{- range .cosiDrivers }}
  {{- if kindIs "map" . }}
    {{- $name := lower .name }}
    {{- $_ := set $lists "sidecarDrivers" (append $lists.sidecarDrivers $name) }}
    {{- $_ := set $lists "sidecars" (append $lists.sidecars .sidecar) }}
    {{- $_ := set $lists "sidecarPairs" (append $lists.sidecarPairs (list .sidecar $name)) }}
    {{- if ne (toString .purges) "false" }}{{ $_ := set $lists "purgingDrivers" (append $lists.purgingDrivers $name) }}{{ end }}
  {{- else }}
    {{- $_ := set $lists "plainDrivers" (append $lists.plainDrivers .) }}
  {{- end }}
{{- end }}
{{- range .obcProvisioners }}
  {{- $label := trunc 63 .name | replace "/" "-" }}
  {{- $_ := set $lists "provisioners" (append $lists.provisioners $label) }}
  {{- $_ := set $lists "provisionerPairs" (append $lists.provisionerPairs (list .controller $label)) }}
{{- end }}
{{- $_ := set $lists "anyProvisioners" (not (empty $lists.provisioners)) }}
{{- $_ := set $lists "anySidecars" (not (empty $lists.sidecars)) }}
{{- $_ := set $lists "anyPurges" (not (empty $lists.purgingDrivers)) }}
{{- toJson $lists }}
{{- end }}

{{/* The policy file. New keys that have their defaults are left out, so that an older image or command can read it. */}}
{{- define "bucket-guard.policyFile" -}}
{{- $policy := deepCopy .Values.policy }}
{{- range $key := list "protectByDefault" "namespaces" "obcProvisioners" }}
  {{- if not (get $policy $key) }}{{ $_ := unset $policy $key }}{{ end }}
{{- end }}
{{- if eq (toString $policy.unprotect) "anyone" }}{{ $_ := unset $policy "unprotect" }}{{ end }}
{{- if eq (toString $policy.approvalLasts) "24h" }}{{ $_ := unset $policy "approvalLasts" }}{{ end }}
{{- if eq (toString $policy.keepHistory) "2160h" }}{{ $_ := unset $policy "keepHistory" }}{{ end }}
{{- if eq (toString $policy.purgeDelay) "0s" }}{{ $_ := unset $policy "purgeDelay" }}{{ end }}
{{- if eq (toString $policy.storageLoss) "deny" }}{{ $_ := unset $policy "storageLoss" }}{{ end }}
{{- toYaml $policy }}
{{- end }}
