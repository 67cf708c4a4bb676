apiVersion: v2
name: bucket-guard
description: An admission webhook that makes deleting Garage and COSI buckets safe
type: application
version: 0.3.0
appVersion: 0.3.0
# matchConditions are stable from 1.30.
kubeVersion: '>=1.30.0-0'
