# Every HPA here is at rest, so the real controller writes its status and changes nothing else.
# The names are words that no report uses, so that a search can prove them gone.

# All five types of metric on target, and a VPA that wants other requests.
name: checkout
containers:
- {name: cashier, cpu: 500m, memory: 256Mi}
- {name: doorman, cpu: 100m, memory: 64Mi}
pods:
- {count: 4, cpu: 250m, memory: 128Mi, usage: {doorman: {cpu: 50m, memory: 32Mi}}, labels: {squad: otters}}
hpa:
  max: 20
  metrics:
  - {resource: cpu, utilization: 50}
  - {resource: memory, container: cashier, utilization: 50}
  - {pods: purchases, averageValue: 10, reads: 10}
  - {object: footfall, value: 100, reads: 100}
  - {external: parcels_waiting, averageValue: 30, reads: 120}
vpa:
  policy: {containerName: cashier, maxAllowed: {memory: 1Gi}}
  recommends:
  - {name: cashier, cpu: "1", memory: 1Gi, uncapped: {memory: 2Gi}}
  - {name: doorman, cpu: 100m, memory: 64Mi}
pool: granite
nodes:
- {name: granite, count: 2, cpu: "8", memory: 32Gi, tainted: true, daemons: {cpu: 200m, memory: 256Mi}}
vpaComponents:
  recommender: [--recommendation-margin-fraction=0.25, --password=hush-recommender, --prometheus-bearer-token, hush-bearer]
  updater: [--min-replicas=5, --kubeconfig=/etc/hush-updater]
  admission-controller: [--tls-private-key=/etc/hush-webhook]
# Renewed in the future, so that it does not run out between two reports.
webhookLease: -1h
objects:
- apiVersion: autoscaling.k8s.io/v1
  kind: VerticalPodAutoscalerCheckpoint
  metadata: {name: checkout-cashier}
  spec: {vpaObjectName: checkout, containerName: cashier}
  status:
    version: v3
    firstSampleStart: "2025-01-01T00:00:00Z"
    lastSampleStart: "2025-01-09T00:00:00Z"
    totalSamplesCount: 11520
    cpuHistogram: {totalWeight: 100, bucketWeights: {"32": 10000}}
    memoryHistogram: {totalWeight: 100, bucketWeights: {"45": 10000}}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: lifeboat}
  spec: {minAvailable: 1, selector: {matchLabels: {app: checkout}}}
---
# 20% of a 50% target would give 3, but the two Succeeded pods count as fully busy.
name: basket
containers: [{name: wicker, cpu: "1"}]
pods:
- {count: 6, cpu: 200m}
- {name: emptied, count: 2, state: Succeeded}
hpa: {max: 20, metrics: [{resource: cpu, utilization: 50}]}
events:
- {ago: 3h, reason: SuccessfulRescale, message: "New size: 6; reason: cpu resource utilization (percentage of request) above target"}
---
# The adapter lacks the external metric, which vetoes the scale-down that CPU asks for.
name: ledger
containers: [{name: abacus, cpu: "1"}]
pods: [{count: 3, cpu: 100m}]
hpa:
  max: 20
  metrics:
  - {resource: cpu, utilization: 50}
  - {external: invoices, averageValue: 5}
events:
- ago: 2h
  reason: FailedGetExternalMetric
  message: 'unable to get external metric bazaar/invoices/nil: dial amqp://clerk:hush-broker@rabbit.bazaar.svc:5672 failed'
---
# A custom kind, whose count is known only from its scale.
name: courier
kind: Rollout
containers: [{name: bicycle, cpu: "1"}]
pods: [{count: 2, cpu: 500m}]
hpa: {max: 20, metrics: [{resource: cpu, utilization: 50}]}
---
# A pod that no node can hold, which is the only reason for an HPA's report to read the nodes.
name: warehouse
containers: [{name: forklift, cpu: "16"}]
pool: granite
pods:
- {count: 2, cpu: "8"}
- {name: homeless, state: Unschedulable}
hpa: {max: 20, metrics: [{resource: cpu, utilization: 50}]}
---
# Alone in its namespace, and healthy.
name: lighthouse
namespace: harbour
containers: [{name: lantern, cpu: "1"}]
pods: [{count: 3, cpu: 500m}]
hpa: {max: 20, metrics: [{resource: cpu, utilization: 50}]}
---
# The controller manager's mirror pod, as kubeadm makes it.
objects:
- apiVersion: v1
  kind: Pod
  metadata: {name: kube-controller-manager-citadel, namespace: kube-system, labels: {component: kube-controller-manager}}
  spec:
    containers:
    - name: kube-controller-manager
      image: example.com/kube-controller-manager:v1.34.3
      command:
      - kube-controller-manager
      - --horizontal-pod-autoscaler-tolerance=0.15
      - --service-account-private-key-file=/etc/hush-signing-key
      - --cluster-name
      - hush-cluster
