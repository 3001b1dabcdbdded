apiVersion: v1
items:
- apiVersion: autoscale-explain/v1
  capturedAt: "2026-12-25T12:21:42Z"
  dump: true
  format: 1
  given:
    kubernetesVersion: "1.34"
  kind: Capture
  pluginVersion: devel
  subjects:
    hpas:
    - name: web
      namespace: shop
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata:
    creationTimestamp: "2026-12-25T12:21:39Z"
    name: web
    namespace: shop
    uid: d0720215-bd77-4571-ac01-40ca5b6038c7
  spec:
    behavior:
      scaleDown:
        policies:
        - periodSeconds: 15
          type: Percent
          value: 100
        selectPolicy: Max
        stabilizationWindowSeconds: 0
      scaleUp:
        policies:
        - periodSeconds: 15
          type: Pods
          value: 4
        - periodSeconds: 15
          type: Percent
          value: 100
        selectPolicy: Max
        stabilizationWindowSeconds: 0
    maxReplicas: 100
    metrics:
    - resource:
        name: cpu
        target:
          averageUtilization: 50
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
          averageUtilization: 20
          averageValue: 200m
        name: cpu
      type: Resource
    currentReplicas: 6
    desiredReplicas: 6
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    creationTimestamp: "2026-12-25T12:21:39Z"
    name: web
    namespace: shop
    uid: 8d5afafc-722a-4a60-ab4a-ab8acaca47f5
  spec:
    replicas: 6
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
  status:
    replicas: 6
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
      uid: 8d5afafc-722a-4a60-ab4a-ab8acaca47f5
    uid: 3e3cfcea-d033-419b-a76f-d21102293711
  spec:
    replicas: 6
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
  status:
    replicas: 6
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
      uid: 3e3cfcea-d033-419b-a76f-d21102293711
  spec:
    containers:
    - name: app
      resources:
        requests:
          cpu: "1"
          memory: 1Gi
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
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
      uid: 3e3cfcea-d033-419b-a76f-d21102293711
  spec:
    containers:
    - name: app
      resources:
        requests:
          cpu: "1"
          memory: 1Gi
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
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
      uid: 3e3cfcea-d033-419b-a76f-d21102293711
  spec:
    containers:
    - name: app
      resources:
        requests:
          cpu: "1"
          memory: 1Gi
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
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
      uid: 3e3cfcea-d033-419b-a76f-d21102293711
  spec:
    containers:
    - name: app
      resources:
        requests:
          cpu: "1"
          memory: 1Gi
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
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
    name: web-a-4
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: ReplicaSet
      name: web-a
      uid: 3e3cfcea-d033-419b-a76f-d21102293711
  spec:
    containers:
    - name: app
      resources:
        requests:
          cpu: "1"
          memory: 1Gi
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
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
    name: web-a-5
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: ReplicaSet
      name: web-a
      uid: 3e3cfcea-d033-419b-a76f-d21102293711
  spec:
    containers:
    - name: app
      resources:
        requests:
          cpu: "1"
          memory: 1Gi
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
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
    name: web-done-0
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: ReplicaSet
      name: web-a
      uid: 3e3cfcea-d033-419b-a76f-d21102293711
  spec:
    containers:
    - name: app
      resources:
        requests:
          cpu: "1"
          memory: 1Gi
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T10:24:55Z"
      status: "False"
      type: Ready
    phase: Succeeded
    startTime: "2026-12-25T10:21:35Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T12:21:39Z"
    labels:
      app: web
    name: web-done-1
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: ReplicaSet
      name: web-a
      uid: 3e3cfcea-d033-419b-a76f-d21102293711
  spec:
    containers:
    - name: app
      resources:
        requests:
          cpu: "1"
          memory: 1Gi
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T10:24:55Z"
      status: "False"
      type: Ready
    phase: Succeeded
    startTime: "2026-12-25T10:21:35Z"
- apiVersion: metrics.k8s.io/v1beta1
  containers:
  - name: app
    usage:
      cpu: 200m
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
      cpu: 200m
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
      cpu: 200m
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
      cpu: 200m
      memory: 300Mi
  kind: PodMetrics
  metadata:
    labels:
      app: web
    name: web-a-3
    namespace: shop
  timestamp: "2026-12-25T12:21:25Z"
  window: 30s
- apiVersion: metrics.k8s.io/v1beta1
  containers:
  - name: app
    usage:
      cpu: 200m
      memory: 300Mi
  kind: PodMetrics
  metadata:
    labels:
      app: web
    name: web-a-4
    namespace: shop
  timestamp: "2026-12-25T12:21:25Z"
  window: 30s
- apiVersion: metrics.k8s.io/v1beta1
  containers:
  - name: app
    usage:
      cpu: 200m
      memory: 300Mi
  kind: PodMetrics
  metadata:
    labels:
      app: web
    name: web-a-5
    namespace: shop
  timestamp: "2026-12-25T12:21:25Z"
  window: 30s
kind: List
