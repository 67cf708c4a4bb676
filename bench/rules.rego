# The guard's rules for a GarageBucket update, for OPA. They leave out what needs a look-up.
package system

controllers := {
	"system:serviceaccount:garage-operator-system:garage-operator",
	"system:serviceaccount:garage-operator-system:garage-operator-controller-manager",
	"system:serviceaccount:container-object-storage-system:container-object-storage-controller-sa",
}

finalizer := "garagebucket.garage.rajsingh.info/finalizer"

old := input.request.oldObject

new := input.request.object

name := sprintf("GarageBucket %s/%s", [old.metadata.namespace, old.metadata.name])

policy(o) := object.get(o.spec, "deletionPolicy", "Delete")

cluster(o) := [object.get(o.spec.clusterRef, "namespace", o.metadata.namespace), o.spec.clusterRef.name]

update if {
	input.request.operation == "UPDATE"
	input.request.resource.group == "garage.rajsingh.info"
	input.request.resource.resource == "garagebuckets"
}

by_person if {
	update
	not input.request.userInfo.username in controllers
}

is_shadow(o) if {
	o.metadata.labels["garage.rajsingh.info/cosi-managed"] == "true"
	owner := o.metadata.annotations["garage.rajsingh.info/cosi-reservation-owner"]
	o.metadata.name == concat("", ["cosi-", substring(crypto.sha256(owner), 0, 16)])
}

shadow_edited if policy(old) != policy(new)

shadow_edited if not is_shadow(new)

moved if object.get(new, ["status", "bucketId"], "") != old.status.bucketId

moved if cluster(old) != cluster(new)

stripped if {
	by_person
	finalizer in old.metadata.finalizers
	not finalizer in object.get(new.metadata, "finalizers", [])
}

not_empty if old.status.quotaUsage.objectCount > 0

not_empty if {
	some condition in old.status.conditions
	[condition.type, condition.status] in {["Ready", "False"], ["DeletionBlocked", "True"]}
	contains(condition.message, "is not empty")
}

releasing if {
	old.metadata.deletionTimestamp
	policy(old) == "Retain"
	not is_shadow(old)
}

denial := sprintf("[ShadowManaged] %s is the operator's own record of a COSI Bucket.", [name]) if {
	by_person
	is_shadow(old)
	shadow_edited
} else := sprintf("[PolicyLocked] %s may change its deletionPolicy only from Delete to Retain.", [name]) if {
	update
	policy(old) != policy(new)
	[policy(old), policy(new)] != ["Delete", "Retain"]
} else := sprintf("[IdentityLocked] %s is bound to a Garage bucket.", [name]) if {
	by_person
	old.status.bucketId
	moved
} else := blocked if {
	stripped
	old.metadata.deletionTimestamp
	policy(old) == "Delete"
	not_empty
} else := sprintf("[CleanupPending] %s still needs its finalizer.", [name]) if {
	stripped
	not releasing
}

key := concat("", ["cleanup-", substring(old.status.bucketId, 0, 12)])

expiry := time.format([time.add_date(time.now_ns(), 0, 0, 2), "UTC", "2006-01-02"])

blocked := concat("\n", [
	sprintf("[BucketBlocked] %s is not empty (%v objects, %s when last reported).", [name, object.get(old.status, ["quotaUsage", "objectCount"], 0), object.get(old.status, "size", "0 B")]),
	"Removing its finalizer would leave that data in Garage with nothing tracking it.",
	"  To keep the data, set deletionPolicy: Retain (in Git too, if it is managed there):",
	sprintf(`    kubectl -n %s patch garagebuckets.garage.rajsingh.info %s --field-manager=bucket-guard --type=merge -p '{"spec":{"deletionPolicy":"Retain"}}'`, [old.metadata.namespace, old.metadata.name]),
	"  Or, to undo the deletion and go on using the data:",
	sprintf("    bucket-guard rescue garagebucket/%s -n %s", [old.metadata.name, old.metadata.namespace]),
	sprintf("  To delete the data: empty the bucket over S3 (its alias is %s), as docs/delete.md shows. The deletion then finishes by itself. If you have no key, this puts one in the Secret %s, for up to two days:", [old.status.globalAlias, key]),
	sprintf(`    echo '{"apiVersion":"garage.rajsingh.info/v1beta1","kind":"GarageKey","metadata":{"namespace":"%s","name":"%s"},"spec":{"clusterRef":{"name":"%s"},"bucketPermissions":[{"bucketRef":{"name":"%s"},"read":true,"write":true}],"expiresAt":"%sT00:00:00Z"}}' | kubectl apply -f -`, [old.metadata.namespace, key, old.spec.clusterRef.name, old.metadata.name, expiry]),
])

response := {"uid": input.request.uid, "allowed": false, "status": {"code": 403, "reason": "Forbidden", "message": denial}} if {
	denial
} else := {"uid": input.request.uid, "allowed": true}

main := {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}
