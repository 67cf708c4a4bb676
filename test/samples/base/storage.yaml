apiVersion: v1
kind: Namespace
metadata:
  name: prod
---
apiVersion: garage.rajsingh.info/v1beta1
kind: GarageBucket
metadata:
  name: backups
  namespace: prod
spec:
  clusterRef:
    name: garage
  deletionPolicy: Retain
---
apiVersion: garage.rajsingh.info/v1beta1
kind: GarageBucket
metadata:
  name: photos
  namespace: prod
spec:
  clusterRef:
    name: garage
---
apiVersion: garage.rajsingh.info/v1beta1
kind: GarageBucket
metadata:
  name: logs
  namespace: prod
spec:
  clusterRef:
    name: garage
