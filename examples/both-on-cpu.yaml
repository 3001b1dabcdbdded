apiVersion: v1
items:
- apiVersion: autoscale-explain/v1
  capturedAt: "2026-12-25T12:21:42Z"
  dump: true
  format: 1
  given:
    kubernetesVersion: "1.34"
  kind: Capture
  nodeLoads:
  - node: large
    pods: 4
    requested:
      cpu: "4"
      memory: 4Gi
  pluginVersion: devel
  subjects:
    hpas:
    - name: web
      namespace: shop
    vpas:
    - name: web
      namespace: shop
    workload:
      name: web
      namespace: shop
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata:
    creationTimestamp: "2026-12-25T12:21:39Z"
    name: web
    namespace: shop
    uid: 394403d2-ec34-4fb2-b39f-e523d15d5589
  spec:
    maxReplicas: 100
    metrics:
    - resource:
        name: cpu
        target:
          averageUtilization: 45
          type: Utilization
      type: Resource
    minReplicas: 1
    scaleTargetRef:
      apiVersion: apps/v1
      kind: Deployment
      name: web
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T12:21:42Z"
      reason: ReadyForNewScale
      status: "True"
      type: AbleToScale
    - lastTransitionTime: "2026-12-25T12:21:42Z"
      reason: ValidMetricFound
      status: "True"
      type: ScalingActive
    - lastTransitionTime: "2026-12-25T12:21:42Z"
      reason: DesiredWithinRange
      status: "False"
      type: ScalingLimited
    currentMetrics:
    - resource:
        current:
          averageUtilization: 45
          averageValue: 450m
        name: cpu
      type: Resource
    currentReplicas: 4
    desiredReplicas: 4
- apiVersion: autoscaling.k8s.io/v1
  kind: VerticalPodAutoscaler
  metadata:
    creationTimestamp: "2026-12-25T12:21:40Z"
    generation: 1
    name: web
    namespace: shop
  spec:
    targetRef:
      apiVersion: apps/v1
      kind: Deployment
      name: web
    updatePolicy:
      updateMode: Recreate
  status:
    conditions:
    - lastTransitionTime: "2026-12-24T12:21:35Z"
      status: "True"
      type: RecommendationProvided
    recommendation:
      containerRecommendations:
      - containerName: app
        lowerBound:
          cpu: 500m
          memory: 1Gi
        target:
          cpu: 500m
          memory: 1Gi
        uncappedTarget:
          cpu: 500m
          memory: 1Gi
        upperBound:
          cpu: 500m
          memory: 1Gi
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    creationTimestamp: "2026-12-25T12:21:39Z"
    name: web
    namespace: shop
    uid: 1d250855-81db-4481-ab8a-fb029c5de3c3
  spec:
    replicas: 4
    selector:
      matchLabels:
        app: web
    template:
      metadata:
        labels:
          app: web
      spec:
        containers:
        - name: app
          resources:
            requests:
              cpu: "1"
              memory: 1Gi
        nodeName: large
  status:
    replicas: 4
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    creationTimestamp: "2026-12-25T12:21:39Z"
    name: web-a
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: Deployment
      name: web
      uid: 1d250855-81db-4481-ab8a-fb029c5de3c3
    uid: 30d1adc0-3fec-4223-96a1-dde09817dc3d
  spec:
    replicas: 4
    selector:
      matchLabels:
        app: web
    template:
      metadata:
        labels:
          app: web
      spec:
        containers:
        - name: app
          resources:
            requests:
              cpu: "1"
              memory: 1Gi
        nodeName: large
  status:
    replicas: 4
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T12:21:39Z"
    labels:
      app: web
    name: web-a-0
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: ReplicaSet
      name: web-a
      uid: 30d1adc0-3fec-4223-96a1-dde09817dc3d
  spec:
    containers:
    - name: app
      resources:
        requests:
          cpu: "1"
          memory: 1Gi
    nodeName: large
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T10:24:55Z"
      status: "True"
      type: Ready
    phase: Running
    startTime: "2026-12-25T10:21:35Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T12:21:39Z"
    labels:
      app: web
    name: web-a-1
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: ReplicaSet
      name: web-a
      uid: 30d1adc0-3fec-4223-96a1-dde09817dc3d
  spec:
    containers:
    - name: app
      resources:
        requests:
          cpu: "1"
          memory: 1Gi
    nodeName: large
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T10:24:55Z"
      status: "True"
      type: Ready
    phase: Running
    startTime: "2026-12-25T10:21:35Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T12:21:39Z"
    labels:
      app: web
    name: web-a-2
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: ReplicaSet
      name: web-a
      uid: 30d1adc0-3fec-4223-96a1-dde09817dc3d
  spec:
    containers:
    - name: app
      resources:
        requests:
          cpu: "1"
          memory: 1Gi
    nodeName: large
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T10:24:55Z"
      status: "True"
      type: Ready
    phase: Running
    startTime: "2026-12-25T10:21:35Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T12:21:39Z"
    labels:
      app: web
    name: web-a-3
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: ReplicaSet
      name: web-a
      uid: 30d1adc0-3fec-4223-96a1-dde09817dc3d
  spec:
    containers:
    - name: app
      resources:
        requests:
          cpu: "1"
          memory: 1Gi
    nodeName: large
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T10:24:55Z"
      status: "True"
      type: Ready
    phase: Running
    startTime: "2026-12-25T10:21:35Z"
- apiVersion: metrics.k8s.io/v1beta1
  containers:
  - name: app
    usage:
      cpu: 450m
      memory: 300Mi
  kind: PodMetrics
  metadata:
    labels:
      app: web
    name: web-a-0
    namespace: shop
  timestamp: "2026-12-25T12:21:25Z"
  window: 30s
- apiVersion: metrics.k8s.io/v1beta1
  containers:
  - name: app
    usage:
      cpu: 450m
      memory: 300Mi
  kind: PodMetrics
  metadata:
    labels:
      app: web
    name: web-a-1
    namespace: shop
  timestamp: "2026-12-25T12:21:25Z"
  window: 30s
- apiVersion: metrics.k8s.io/v1beta1
  containers:
  - name: app
    usage:
      cpu: 450m
      memory: 300Mi
  kind: PodMetrics
  metadata:
    labels:
      app: web
    name: web-a-2
    namespace: shop
  timestamp: "2026-12-25T12:21:25Z"
  window: 30s
- apiVersion: metrics.k8s.io/v1beta1
  containers:
  - name: app
    usage:
      cpu: 450m
      memory: 300Mi
  kind: PodMetrics
  metadata:
    labels:
      app: web
    name: web-a-3
    namespace: shop
  timestamp: "2026-12-25T12:21:25Z"
  window: 30s
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-12-25T12:21:39Z"
    labels:
      pool: gpu
    name: accelerated
  spec:
    taints:
    - effect: NoSchedule
      key: gpu
  status:
    allocatable:
      cpu: "95"
      memory: 700Gi
      pods: "110"
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-12-25T12:21:39Z"
    labels:
      pool: large
    name: large
  spec: {}
  status:
    allocatable:
      cpu: 15890m
      memory: 58Gi
      pods: "110"
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-12-25T12:21:39Z"
    labels:
      pool: small
    name: small
  spec: {}
  status:
    allocatable:
      cpu: 3920m
      memory: 14Gi
      pods: "110"
kind: List
