package catalog

// The findings about a VPA, and the one about both kinds.
const (
	VPAMaxAllowed       ID = "vpa-max-allowed"
	VPAMinAllowed       ID = "vpa-min-allowed"
	VPAGlobalMaxAllowed ID = "vpa-global-max-allowed"
	VPAFloor            ID = "vpa-floor"
	VPAGhostContainer   ID = "vpa-ghost-container"
	VPALowConfidence    ID = "vpa-low-confidence"
	VPAOOM              ID = "vpa-oom"
	VPARatioApplied     ID = "vpa-ratio-applied"
	VPARatioBrokenByCap ID = "vpa-ratio-broken-by-cap"
	VPARatioInvalid     ID = "vpa-ratio-invalid"
	VPALimitRange       ID = "vpa-limit-range"
	VPACappedToLimit    ID = "vpa-capped-to-limit"
	VPALimitScaled      ID = "vpa-limit-scaled"
	VPAFitsNoNode       ID = "vpa-fits-no-node"
	VPAPodRejected      ID = "vpa-pod-rejected"
	VPAWithinBounds     ID = "vpa-within-bounds"
	VPATooFewReplicas   ID = "vpa-too-few-replicas"
	VPABudgetBlocks     ID = "vpa-budget-blocks"
	VPANotAdmitted      ID = "vpa-not-admitted"
	VPAEvictionLoop     ID = "vpa-eviction-loop"
	VPAResizeRefused    ID = "vpa-resize-refused"
	VPATargetUnusable   ID = "vpa-target-unusable"
	VPAOverlap          ID = "vpa-overlap"

	HPAVPAConflict ID = "hpa-vpa-conflict"
)

var vpaEntries = []Entry{
	{VPAMaxAllowed, "the policy's maxAllowed lowers the target",
		"No condition reports it. A named container policy inherits nothing from the \"*\" one.",
		"Raise maxAllowed if a node can hold the pod, or spread the load over more replicas."},
	{VPAMinAllowed, "the policy's minAllowed raises the target",
		"The container gets more than its usage asks for.", "Nothing, or lower minAllowed."},
	{VPAGlobalMaxAllowed, "the recommender's global maximum lowers the target",
		"It is a flag of the recommender, and applies where the policy has no maxAllowed for that resource. Where the recommender is invisible, as in a Gardener shoot, it is inferred from the status.",
		"Set maxAllowed in this VPA, which overrides it, or change the flag. The max-allowed command gives a value that fits the nodes."},
	{VPAFloor, "the value is the recommender's pod minimum, not a measurement",
		"The minimum, 25m and 250Mi by default, is shared evenly between the containers that have a recommendation.",
		"Nothing, or lower the recommender's --pod-recommendation-min flags."},
	{VPAGhostContainer, "the status holds a container that the pods no longer have",
		"Its checkpoint keeps it alive, and it takes its share of the pod minimum.",
		"Set mode Off for that name, or delete its checkpoint and restart the recommender."},
	{VPALowConfidence, "short history makes the bounds very wide",
		"The upper bound is multiplied by 1 + 1/days of history, so under a day it more than doubles, and oversized pods are left alone. The target has no such factor.",
		"Wait a few days before you trust the numbers."},
	{VPAOOM, "OOM kills inflate the value, or a cap keeps causing them",
		"Each kill adds a sample of 1.2 times the request or the peak, and at least 100Mi more. Under a cap the next pod gets no more memory and is killed again.",
		"Raise the cap or the limit, or find the leak."},
	{VPARatioApplied, "a memory-per-CPU ratio is in force",
		"Whichever resource falls short of the ratio is raised, before the caps. No released VPA does this: it comes from a fork's memoryPerCPU field or from a what-if.",
		"Nothing."},
	{VPARatioBrokenByCap, "a cap then breaks the ratio",
		"The bounds come after the ratio, and win.", "Set the bounds of both resources in the same ratio."},
	{VPARatioInvalid, "the ratio cannot be met within the bounds, or a resource is not controlled",
		"The least CPU needs more memory than is allowed, or the other way round.",
		"Widen the bounds, control both resources, or change the ratio."},
	{VPALimitRange, "a LimitRange changes what a pod gets",
		"The webhook bends the request so that the scaled limit stays within the range, and a default limit is scaled like any other. The status shows none of it.",
		"Widen the LimitRange, or narrow the gap between request and limit in the template."},
	{VPACappedToLimit, "RequestsOnly stops the request at the container's limit",
		"A request may not exceed its limit, and this policy leaves limits alone.",
		"Raise or remove the limit, or use RequestsAndLimits."},
	{VPALimitScaled, "the limit follows the request: above maxAllowed, or down to where it throttles",
		"The limit keeps its ratio to the request, and maxAllowed bounds only the request. A CPU limit counts as throttling when it falls below 100m, or below 1 CPU and to a quarter of the template's.",
		"Use controlledValues: RequestsOnly, or change the ratio in the template."},
	{VPAFitsNoNode, "the whole new pod exceeds every eligible node's allocatable, less its DaemonSet pods",
		"The recommender never looks at nodes. The updater evicts a running pod, the replacement stays Pending, and the VPA never touches a pod without a node. A pool that is scaled to zero cannot be seen.",
		"Set maxAllowed so that all containers fit together, or add larger nodes. Then delete the Pending pods."},
	{VPAPodRejected, "the API server would refuse the new pod",
		"minAllowed and maxAllowed override a LimitRange, and the webhook ignores quotas, maxLimitRequestRatio and pod-level resources. An evicted pod is then not replaced.",
		"Bring the VPA's bounds and the rule that is named into line."},
	{VPAWithinBounds, "the request differs from the target and no update is due",
		"A pod within the bounds is updated only when it is 12 hours old and 10% away from the target, CPU and memory added up.",
		"Wait, or restart the workload to apply the target now."},
	{VPATooFewReplicas, "the updater's minimum stops an update that is due",
		"By default it touches no group of fewer than two live pods, not even in place. Each ReplicaSet is a group.",
		"Run another replica, or set updatePolicy.minReplicas to 1 and accept the downtime."},
	{VPABudgetBlocks, "a PodDisruptionBudget stops an update that is due",
		"The API server refuses the eviction, and the updater tries again each minute without an event.",
		"Add a replica, loosen the budget, or use an in-place mode, which needs no eviction."},
	{VPANotAdmitted, "pods newer than the VPA were not changed by the webhook, or its Lease is stale",
		"The webhook fails open, so pods get the template's values without an error. While its Lease is stale the updater does nothing at all.",
		"Check the admission controller, its certificate and its webhook configuration."},
	{VPAEvictionLoop, "the replacement pod would be evicted again",
		"What a new pod gets lies outside the bounds that the updater checks, typically because the webhook does not act or follows another VPA.",
		"Set updateMode to Initial or Off until the cause is mended."},
	{VPAResizeRefused, "an in-place resize is deferred, infeasible, or would change the QoS class",
		"InPlaceOrRecreate then falls back to eviction, and InPlace keeps waiting.",
		"Make room on the node, cap the recommendation, or let the pod be replaced."},
	{VPATargetUnusable, "the target is missing or not topmost",
		"targetRef must name the topmost controller: the Deployment, not its ReplicaSet, and a scalable custom resource, not what that owns.",
		"Correct spec.targetRef."},
	{VPAOverlap, "another VPA wins these pods",
		"Every VPA gets a status, but only the oldest one that is not Off is applied.", "Keep one VPA for a workload."},
}

var bothEntries = []Entry{
	{HPAVPAConflict, "an acting VPA moves a request that a Utilization target divides by",
		"The HPA steers usage to its target share of the request, and the VPA steers the request to a little above the usage. With a target below about 87%, requests shrink and replicas grow until a bound stops them. The resting point is computed for today's load, spread evenly.",
		"Give the HPA an AverageValue target, or take that resource out of the VPA's controlledResources."},
}
