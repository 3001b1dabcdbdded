# The rights that kubectl autoscale-explain uses. It only reads. None of them is a must but the
# autoscalers themselves: what is forbidden becomes a gap in the report, which names the right.
#
#   kubectl apply -n shop -f rbac.yaml
#   kubectl create rolebinding explain -n shop --role autoscale-explain --user USER
#   kubectl create clusterrolebinding explain --clusterrole autoscale-explain --user USER

# The full answer for the HPAs of one namespace. The controller's flags are then assumed, and
# unschedulable pods are not held against the nodes.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: autoscale-explain
rules:
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [list]
# The targets. Add the kinds of your own that autoscalers point at.
- apiGroups: [apps]
  resources: [deployments, replicasets, statefulsets]
  verbs: [get, list]
- apiGroups: [""]
  resources: [replicationcontrollers]
  verbs: [get, list]
- apiGroups: [argoproj.io]
  resources: [rollouts]
  verbs: [get, list]
# Only its scale tells the count and the selector of a custom kind.
- apiGroups: ["*"]
  resources: ["*/scale"]
  verbs: [get]
- apiGroups: ["", metrics.k8s.io]
  resources: [pods]
  verbs: [list]
- apiGroups: [""]
  resources: [events]
  verbs: [list]
# In these two APIs the name of a metric is part of the resource.
- apiGroups: [custom.metrics.k8s.io]
  resources: ["*"]
  verbs: [get]
- apiGroups: [external.metrics.k8s.io]
  resources: ["*"]
  verbs: [list]
# What else acts on the same workload: KEDA, a VPA, and the LimitRange that bounds it.
- apiGroups: [keda.sh]
  resources: [scaledobjects]
  verbs: [list]
- apiGroups: [autoscaling.k8s.io]
  resources: [verticalpodautoscalers, verticalpodautoscalercheckpoints]
  verbs: [list]
- apiGroups: [""]
  resources: [limitranges]
  verbs: [list]
---
# Every command, in every namespace. Pods and Deployments also show the controllers' flags.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: autoscale-explain
rules:
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [list]
- apiGroups: [autoscaling.k8s.io]
  resources: [verticalpodautoscalers, verticalpodautoscalercheckpoints]
  verbs: [list]
- apiGroups: [keda.sh]
  resources: [scaledobjects]
  verbs: [list]
# The targets. Add the kinds of your own that autoscalers point at.
- apiGroups: [apps]
  resources: [deployments, replicasets, statefulsets, daemonsets]
  verbs: [get, list]
- apiGroups: [batch]
  resources: [jobs, cronjobs]
  verbs: [get, list]
- apiGroups: [""]
  resources: [replicationcontrollers]
  verbs: [get, list]
- apiGroups: [argoproj.io]
  resources: [rollouts]
  verbs: [get, list]
- apiGroups: ["*"]
  resources: ["*/scale"]
  verbs: [get]
- apiGroups: ["", metrics.k8s.io]
  resources: [pods]
  verbs: [list]
- apiGroups: [custom.metrics.k8s.io]
  resources: ["*"]
  verbs: [get]
- apiGroups: [external.metrics.k8s.io]
  resources: ["*"]
  verbs: [list]
# Namespaces are for shell completion.
- apiGroups: [""]
  resources: [events, limitranges, resourcequotas, nodes, namespaces]
  verbs: [list]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list]
# Which adapter serves the external metrics, when one is missing.
- apiGroups: [apiregistration.k8s.io]
  resources: [apiservices]
  resourceNames: [v1beta1.external.metrics.k8s.io]
  verbs: [get]
# The VPA updater evicts only while its webhook renews this Lease.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [vpa-admission-controller]
  verbs: [get]
# These two show a Gardener shoot, whose VPA has other defaults.
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [shoot-info]
  verbs: [get]
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations]
  resourceNames: [zzz-vpa-webhook-config-target]
  verbs: [get]
