{{/* Writes the matchConditions: the terms in _generated.tpl, less those that the policy makes constant. */}}

{{/* Takes (list TERM VALUES), and a third item if TERM needs no brackets. A term is a text, or a map with and, or, not, text or bind: see src/model/cel.ts. */}}
{{- define "bucket-guard.cel" -}}
{{- $term := first . }}
{{- $values := index . 1 }}
{{- if not (kindIs "map" $term) }}
  {{- get $values (toString $term) | default (toString $term) }}
{{- else if hasKey $term "text" }}
  {{- range $term.text }}{{ include "bucket-guard.cel" (list . $values) }}{{ end }}
{{- else if hasKey $term "bind" }}
  {{- $inner := include "bucket-guard.cel" (list $term.term $values "bare") }}
  {{- if contains $term.bind $inner }}
    {{- printf "[%s].exists(%s,\n%s)" (include "bucket-guard.cel" (list $term.to $values "bare")) $term.bind $inner }}
  {{- else if or (gt (len .) 2) (has $inner (list "true" "false")) }}{{ $inner }}
  {{- else }}({{ $inner }})
  {{- end }}
{{- else if hasKey $term "not" }}
  {{- $inner := include "bucket-guard.cel" (list $term.not $values) }}
  {{- $isAtom := regexMatch "(?s)^(\\(.*\\)|\\w+|has\\([\\w.]+\\))$" $inner }}
  {{- get (dict "true" "false" "false" "true") $inner | default (printf ($isAtom | ternary "!%s" "!(%s)") $inner) }}
{{- else }}
  {{- $isOr := hasKey $term "or" }}
  {{- $parts := list }}
  {{- range $term.or | default $term.and }}{{ $parts = append $parts (include "bucket-guard.cel" (list . $values)) }}{{ end }}
  {{- $parts = without $parts (toString (not $isOr)) | uniq }}
  {{- $operator := $isOr | ternary "|| " "&& " }}
  {{- $text := join (print " " $operator) $parts }}
  {{- if or (gt (len $text) 240) (contains "\n" $text) }}{{ $text = join (print "\n" $operator) $parts }}{{ end }}
  {{- if and (gt (len $parts) 1) (or $term.note (eq (len .) 2)) }}{{ $text = printf "(%s)" (replace "\n" "\n " $text) }}{{ end }}
  {{- if has (toString $isOr) $parts }}{{ $isOr }}
  {{- else if not $parts }}{{ not $isOr }}
  {{- else if $term.note }}{{ printf "(// %s\n %s)" $term.note ((gt (len $parts) 1) | ternary (substr 1 (int (sub (len $text) 1)) $text) $text) }}
  {{- else }}{{ $text }}
  {{- end }}
{{- end }}
{{- end }}

{{/* Takes (list POLICY ENTRY). A setting that all namespaces share is a constant, and any other is looked up once. */}}
{{- define "bucket-guard.condition" -}}
{{- $policy := first . }}
{{- $settings := include "bucket-guard.settings" $policy | fromJson }}
{{- $constants := merge (include "bucket-guard.lists" $policy | fromJson) $settings.any }}
{{- $values := dict }}
{{- range $name, $value := $constants }}{{ $_ := set $values (printf "<%s>" $name) (toJson $value) }}{{ end }}
{{- $varying := list }}
{{- range $flag, $value := (last $settings.all).flags }}
  {{- $same := true }}
  {{- range $settings.all }}{{ $same = and $same (eq (get .flags $flag) $value) }}{{ end }}
  {{- $_ := set $values (printf "<%s>" $flag) ($same | ternary (toString $value) (printf "'%s' in settings" $flag)) }}
  {{- if not $same }}{{ $varying = append $varying $flag }}{{ end }}
{{- end }}
{{- $cases := "" }}
{{- $held := list }}
{{- range $index, $local := $settings.all }}
  {{- $held = list }}
  {{- range $varying }}{{ if get $local.flags . }}{{ $held = append $held . }}{{ end }}{{ end }}
  {{- if lt (add1 $index) (len $settings.all) }}
    {{- $cases = printf "%s\n : ns.matches(%s) ? %s" $cases (toJson $local.pattern) (toJson $held) }}
  {{- end }}
{{- end }}
{{- $lookUp := printf "[%s].map(ns, ns == '' ? %s%s\n : %[2]s)[0]" (include "bucket-guard.namespace" .) (toJson $held) $cases }}
{{- $_ := set $values "<settings>" $lookUp }}
{{- $tree := include (printf "bucket-guard.%s.term" (last .)) . | fromYaml }}
{{- $expression := include "bucket-guard.cel" (list $tree.term $values) }}
{{- /* Users' text goes in as JSON, which CEL reads as a literal. JSON escapes <, so no value is replaced twice. */}}
{{- range $name, $value := $values }}{{ $expression = replace $name $value $expression }}{{ end }}
{{- $expression }}
{{- end }}
