apiVersion: v1
items:
- apiVersion: autoscale-explain/v1
  capturedAt: "2026-12-25T12:00:00Z"
  dump: true
  format: 1
  given:
    kubernetesVersion: "1.34"
  kind: Capture
  nodeLoads:
  - node: small-0
    pods: 3
    requested:
      cpu: 750m
      memory: 768Mi
  pluginVersion: devel
  subjects:
    vpas:
    - name: api
      namespace: shop
- apiVersion: autoscaling.k8s.io/v1
  kind: VerticalPodAutoscaler
  metadata:
    creationTimestamp: "2026-12-23T12:00:00Z"
    name: api
    namespace: shop
  spec:
    resourcePolicy:
      containerPolicies:
      - containerName: '*'
        maxAllowed:
          memory: 512Mi
    targetRef:
      apiVersion: apps/v1
      kind: Deployment
      name: api
  status:
    recommendation:
      containerRecommendations:
      - containerName: app
        lowerBound:
          cpu: 162m
          memory: "410360931"
        target:
          cpu: 587m
          memory: 512Mi
        uncappedTarget:
          cpu: 587m
          memory: "587804717"
        upperBound:
          cpu: 1219m
          memory: 512Mi
- apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    name: logs
    namespace: kube-system
  spec:
    selector:
      matchLabels:
        app: logs
    template:
      metadata:
        labels:
          app: logs
      spec:
        containers:
        - name: agent
          resources:
            requests:
              cpu: 200m
              memory: 1Gi
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    creationTimestamp: "2026-12-23T12:00:00Z"
    name: api
    namespace: shop
  spec:
    replicas: 3
    selector:
      matchLabels:
        app: api
    template:
      metadata:
        labels:
          app: api
      spec:
        containers:
        - name: app
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 250m
              memory: 256Mi
  status:
    replicas: 3
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    creationTimestamp: "2026-12-23T12:00:00Z"
    name: api-a
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: Deployment
      name: api
      uid: ""
  spec:
    replicas: 3
    selector:
      matchLabels:
        app: api
    template:
      metadata:
        labels:
          app: api
      spec:
        containers:
        - name: app
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 250m
              memory: 256Mi
  status:
    replicas: 3
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-23T12:00:00Z"
    labels:
      app: api
    name: api-a-0
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: ReplicaSet
      name: api-a
      uid: ""
  spec:
    containers:
    - name: app
      resources:
        limits:
          memory: 512Mi
        requests:
          cpu: 250m
          memory: 256Mi
    nodeName: small-0
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-23T12:00:10Z"
      status: "True"
      type: Ready
    phase: Running
    startTime: "2026-12-23T12:00:00Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-23T12:00:00Z"
    labels:
      app: api
    name: api-a-1
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: ReplicaSet
      name: api-a
      uid: ""
  spec:
    containers:
    - name: app
      resources:
        limits:
          memory: 512Mi
        requests:
          cpu: 250m
          memory: 256Mi
    nodeName: small-0
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-23T12:00:10Z"
      status: "True"
      type: Ready
    phase: Running
    startTime: "2026-12-23T12:00:00Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-23T12:00:00Z"
    labels:
      app: api
    name: api-a-2
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: ReplicaSet
      name: api-a
      uid: ""
  spec:
    containers:
    - name: app
      resources:
        limits:
          memory: 512Mi
        requests:
          cpu: 250m
          memory: 256Mi
    nodeName: small-0
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-23T12:00:10Z"
      status: "True"
      type: Ready
    phase: Running
    startTime: "2026-12-23T12:00:00Z"
- apiVersion: autoscaling.k8s.io/v1
  kind: VerticalPodAutoscalerCheckpoint
  metadata:
    creationTimestamp: "2026-12-23T12:00:00Z"
    name: api-app
    namespace: shop
  spec:
    containerName: app
    vpaObjectName: api
  status:
    cpuHistogram:
      bucketWeights:
        "10": 10000
        "20": 6000
        "25": 1500
        "30": 1000
      referenceTimestamp: "2026-12-25T12:00:00Z"
      totalWeight: 100
    firstSampleStart: "2026-12-23T12:00:00Z"
    lastSampleStart: "2026-12-25T12:00:00Z"
    lastUpdateTime: "2026-12-25T12:00:00Z"
    memoryHistogram:
      bucketWeights:
        "20": 10000
        "25": 5000
        "35": 1200
      referenceTimestamp: "2026-12-25T12:00:00Z"
      totalWeight: 10
    totalSamplesCount: 5760
    version: v3
- apiVersion: v1
  kind: Node
  metadata:
    labels:
      pool: large
    name: large-0
  spec: {}
  status:
    allocatable:
      cpu: 15890m
      memory: 58Gi
      pods: "110"
- apiVersion: v1
  kind: Node
  metadata:
    labels:
      pool: small
    name: small-0
  spec: {}
  status:
    allocatable:
      cpu: 3920m
      memory: 14Gi
      pods: "110"
- apiVersion: v1
  kind: Node
  metadata:
    labels:
      pool: small
    name: small-1
  spec: {}
  status:
    allocatable:
      cpu: 3920m
      memory: 14Gi
      pods: "110"
kind: List
