{{/*
The matchConditions: a copy in CEL of when the rules in src/policy may have something to say.
test/cluster/match-conditions.test.js keeps the two in step.

matchConditions have no variables, so the terms are put together here. Each entry has one expression,
because the API server evaluates every condition but stops early inside one. An error in an expression
counts as a failed call, so every field is read as optional. Every write of a bucket pays for each term
that it reaches, so each clause opens with its cheapest test. Returns JSON: {closed, open, mutate}.
*/}}
{{- define "bucket-guard.conditions" -}}
{{- $policy := .Values.policy }}

{{- /* Who */}}
{{- $gc := "system:serviceaccount:kube-system:generic-garbage-collector" }}
{{- $cascaders := concat $policy.controllers (list "system:serviceaccount:kube-system:namespace-controller" "system:kube-controller-manager") }}
{{- $notController := printf "!(request.userInfo.username in %s)" (toJson $policy.controllers) }}
{{- $notCascader := printf "!(request.userInfo.username in %s)" (toJson $cascaders) }}
{{- $notCleanup := printf "!(request.userInfo.username in %s)" (toJson (append $cascaders $gc)) }}
{{- $person := printf "!(request.userInfo.username in %s)" (toJson (concat $cascaders (list $gc "system:apiserver"))) }}

{{- /* What */}}
{{- $resource := "request.resource.resource" }}
{{- $garageBucket := printf "%s == 'garagebuckets'" $resource }}
{{- $bucket := printf "%s in ['garagebuckets', 'buckets']" $resource }}
{{- $container := printf "%s in ['namespaces', 'garageclusters', 'customresourcedefinitions']" $resource }}
{{- $oursOf := printf "(%[1]s == 'buckets' ? OBJECT.?spec.?driverName.orValue('') in %[2]s : %[1]s != 'bucketaccesses' || OBJECT.?status.?driverName.orValue('') in %[2]s)" $resource "DRIVERS" }}
{{- $ours := $oursOf | replace "OBJECT" "oldObject" | replace "DRIVERS" (toJson $policy.cosiDrivers) }}
{{- $oursOnCreate := $oursOf | replace "OBJECT" "object" | replace "DRIVERS" (toJson $policy.cosiDrivers) }}
{{- $guardedCrds := "['garagebuckets.garage.rajsingh.info', 'garageclusters.garage.rajsingh.info', 'buckets.objectstorage.k8s.io', 'bucketaccesses.objectstorage.k8s.io', 'bucketclaims.objectstorage.k8s.io']" }}

{{- /* Facts about the stored object */}}
{{- $terminating := "has(oldObject.metadata.deletionTimestamp)" }}
{{- $oldPolicy := "oldObject.?spec.?deletionPolicy.orValue('Delete')" }}
{{- $protectLabel := "metadata.?labels[?'bucket-guard/protect'].orValue('false')" }}
{{- $protected := printf "!%s && oldObject.%s != 'false'" $terminating $protectLabel }}
{{- $shadowLabel := "metadata.?labels[?'garage.rajsingh.info/cosi-managed'].orValue('')" }}
{{- $shadowOwner := "metadata.?annotations[?'garage.rajsingh.info/cosi-reservation-owner'].orValue('')" }}
{{- /* CEL has no SHA-256, so the name is only checked for its shape. */}}
{{- $shadow := printf "oldObject.metadata.name.startsWith('cosi-') && %s && oldObject.%s == 'true' && oldObject.%s != '' && oldObject.metadata.name.matches('^cosi-[0-9a-f]{16}$')" $garageBucket $shadowLabel $shadowOwner }}
{{- $full := "(oldObject.?status.?quotaUsage.?objectCount.orValue(0) > 0 || oldObject.?status.?objectCount.orValue(0) > 0)" }}

{{- /* Facts about an update */}}
{{- /* By the time of validation, a change of spec has raised the generation. */}}
{{- $specChanged := "oldObject.metadata.?generation != object.metadata.?generation" }}
{{- $finalizersChanged := "oldObject.metadata.?finalizers != object.metadata.?finalizers" }}
{{- $newPolicy := "object.?spec.?deletionPolicy.orValue('Delete')" }}
{{- $policyChanged := printf "%s != %s" $oldPolicy $newPolicy }}
{{- $retained := printf "%s == 'Delete' && %s == 'Retain'" $oldPolicy $newPolicy }}
{{- $dropped := "exists(f, f in oldObject.metadata.?finalizers.orValue([]) && !(f in object.metadata.?finalizers.orValue([])))" }}
{{- $stripped := printf "(%s ? ['garagebucket.garage.rajsingh.info/finalizer'] : ['garage.rajsingh.info/cosi-protection', 'objectstorage.k8s.io/protection']).%s" $garageBucket $dropped }}
{{- $unmarked := printf "oldObject.%[1]s != object.%[1]s || oldObject.%[2]s != object.%[2]s" $shadowLabel $shadowOwner }}
{{- $id := printf "?status[?(%s ? 'bucketId' : 'bucketID')].orValue('')" $garageBucket }}
{{- $clusterName := "?spec.?clusterRef.?name.orValue('')" }}
{{- $clusterNamespace := "?spec.?clusterRef[?'namespace'].orValue('')" }}
{{- $moved := printf "%[3]s && (oldObject.%[1]s != object.%[1]s || oldObject.%[2]s != object.%[2]s && ![oldObject.%[2]s, object.%[2]s].all(n, n == '' || n == request.namespace))" $clusterName $clusterNamespace $garageBucket }}

{{- /* Refused while the guard is down */}}
{{- $closedUpdate := join "\n  || " (list
  (printf "%s && (\n    %s)" $notController (join "\n    || " (list
    (printf "%s && %s != 'bucketclaims' && %s" $finalizersChanged $resource $stripped)
    (printf "%s && (%s || %s)" $shadow $policyChanged $unmarked)
    (printf "(has(request.subResource) || %[4]s) && %[1]s && oldObject.%[2]s != '' && (oldObject.%[2]s != object.%[2]s || %[3]s)" $bucket $id $moved $specChanged))))
  (printf "%s && %s && %s && !(%s)" $specChanged $bucket $policyChanged $retained)) }}
{{- $undeletable := ternary (printf "%s != 'bucketaccesses'" $resource) $shadow (eq $policy.nonEmptyDelete "deny") }}
{{- $closedDelete := printf "%s\n  || !%s && %s && %s" $protected $terminating $notCleanup $undeletable }}
{{- $closed := printf "(request.operation == 'UPDATE' ? (\n  %s\n) : (\n  %s\n))" $closedUpdate $closedDelete }}

{{- /* Let through while the guard is down */}}
{{- $probe := "has(request.dryRun) && request.dryRun && object.metadata.?labels[?'bucket-guard/probe'].hasValue()" }}
{{- $finalized := printf "(%s == 'namespaces' ? 'kubernetes' in oldObject.?spec.?finalizers.orValue([]) && !('kubernetes' in object.?spec.?finalizers.orValue([])) : ['garagecluster.garage.rajsingh.info/finalizer', 'customresourcecleanup.apiextensions.k8s.io'].%s)" $resource $dropped }}
{{- $openContainer := printf "(%s != 'customresourcedefinitions' || oldObject.metadata.name in %s)\n  && (request.operation == 'DELETE' ? !%s && %s\n    : %s && %s && %s)" $resource $guardedCrds $terminating $notCascader $terminating $person $finalized }}
{{- $openUpdate := join "\n  || " (list
  (printf "%s && (%s || %s && %s)" $bucket $retained $terminating $person)
  (printf "%s && object.%s == 'false'" $protected $protectLabel)) }}
{{- $openDelete := printf "%s ? %s != 'bucketclaims' && %s\n  : %s && (!(%s) || %s == 'Retain' || %s)" $terminating $resource $notCleanup $notCascader $garageBucket $oldPolicy $full }}
{{- $unusual := printf "(request.operation != 'UPDATE' || %s || %s || oldObject.%s != 'false')" $terminating $specChanged $protectLabel }}
{{- $open := printf "%s\n&& (request.operation == 'CREATE' ? %s\n: %s ? (\n  %s\n) : !%s\n&& (request.operation == 'UPDATE' ? (\n  %s\n) : (\n  %s\n))\n&& %s)" $unusual $probe $container $openContainer $closed $openUpdate $openDelete $ours }}

{{- /* A controller's GarageBucket lacks a policy only under a CRD that has no such field to fill. */}}
{{- $repairs := list (printf "object.?spec.?deletionPolicy.orValue('') == '' && %s && (!(%s) || %s)" $bucket $garageBucket $notController) }}
{{- if eq $policy.mode "enforce" }}
{{- $repairs = append $repairs (printf "oldObject != null && !%s && %s && %s && %s" $terminating $finalizersChanged $notController $stripped) }}
{{- end }}
{{- $mutate := printf "(\n  %s\n)\n&& (request.operation == 'CREATE' ? %s\n  : %s)" (join "\n  || " $repairs) $oursOnCreate $ours }}

{{- toJson (dict "closed" (printf "%s\n&& %s" $closed $ours) "open" $open "mutate" $mutate) }}
{{- end }}
