package catalog

// The findings about an HPA.
const (
	TerminatedPodsIgnored ID = "terminated-pods-ignored"
	SucceededPodsCounted  ID = "succeeded-pods-counted"
	MissingMetrics        ID = "missing-metrics"
	UnreadyPods           ID = "unready-pods"
	NoReadyPods           ID = "no-ready-pods"
	ForeignPods           ID = "foreign-pods"
	RolloutInflates       ID = "rollout-inflates"
	StartupSpike          ID = "startup-spike"

	MissingRequest    ID = "missing-request"
	PodLevelRequests  ID = "pod-level-requests"
	HotContainer      ID = "hot-container"
	HotPods           ID = "hot-pods"
	PhantomContainer  ID = "phantom-container"
	MemoryHolds       ID = "memory-holds"
	WithinTolerance   ID = "within-tolerance"
	RoundingHolds     ID = "rounding-holds"
	MetricUnavailable ID = "metric-unavailable"
	ScaleDownVetoed   ID = "scale-down-vetoed"
	StatusStale       ID = "status-stale"

	MaxReplicasCap     ID = "max-replicas-cap"
	MinReplicasFloor   ID = "min-replicas-floor"
	Stabilized         ID = "stabilized"
	RateLimited        ID = "rate-limited"
	ReplicasNotServing ID = "replicas-not-serving"
	OtherWriter        ID = "other-writer"
	ScalingDisabled    ID = "scaling-disabled"
	TargetUnusable     ID = "target-unusable"
	AmbiguousSelector  ID = "ambiguous-selector"
	KEDAManaged        ID = "keda-managed"
)

var podEntries = []Entry{
	{TerminatedPodsIgnored, "Failed or terminating pods were left out",
		"The controller drops them and their samples, and from Kubernetes 1.38 Succeeded pods too. kubectl top may still show them, which is why it can disagree with the HPA.",
		"Nothing, unless the pods should not have ended."},
	{SucceededPodsCounted, "Succeeded pods stand in as unmeasured pods",
		"Up to Kubernetes 1.37 a Succeeded pod is treated as a running one that has no sample: fully busy on the way down, idle on the way up. A few of them can pin the count. Node shutdowns and Jobs with the same labels leave them behind.",
		"Delete the finished pods, after saving any logs that you need. --what-if succeeded-pods=ignored shows the decision of a fixed controller."},
	{MissingMetrics, "live pods have no sample, and stand in at 0% or at full use",
		"The controller assumes whatever damps the change. The status shows only the measured pods, so it can read far from the target while nothing scales. A new pod lacks a sample for about a minute.",
		"If it lasts, check the metrics server or adapter for these pods and their nodes."},
	{UnreadyPods, "Pending, starting or never-ready pods were set aside or counted as idle",
		"Their samples are dropped. When the other pods are over the target, these count as idle, which damps or cancels the scale-up. Readiness matters only for CPU; for other metrics only Pending pods are set aside.",
		"Wait for pods that are starting. Mend or remove those that never become Ready."},
	{NoReadyPods, "a Value target is multiplied by zero Ready pods",
		"The proposal is the ratio times the Ready pods. With none Ready it is zero, however high the metric is.",
		"Get the pods Ready, or use an AverageValue target, which does not count them."},
	{ForeignPods, "the selector matches pods whose owner chain leads elsewhere",
		"The controller picks pods by label alone, in any phase. Job pods and other workloads with the same labels add their usage, their requests and their readiness.",
		"Change the labels of the other workload's pods. A selector is immutable: where a label is part of one, that workload has to be created anew."},
	{RolloutInflates, "surge or canary pods, or status.replicas, raise the proposal",
		"The ratio is multiplied by the pods that are measured, not by spec.replicas, and an AverageValue metric that is on target proposes status.replicas. During a rollout both are higher.",
		"Let the rollout finish. A lower maxSurge, or a scale-up window as long as a rollout, prevents it."},
	{StartupSpike, "young pods that turned Ready early supply the load that drives a scale-up",
		"The CPU initialization period hides a pod only until it is Ready. A pod that is Ready while it still warms up brings more pods, which warm up too. The finding needs older pods to compare with, and young ones at 1.5 times their usage.",
		"Keep pods unready until they are warm, with a startup or readiness probe, or set a scale-up window."},
}

var numberEntries = []Entry{
	{MissingRequest, "a container lacks the request that a Utilization target divides by",
		"One container of one selected pod is enough to fail the metric, even in a finished or foreign pod. It is often an injected sidecar, which the template does not show.",
		"Give the container a request where it is defined, or use a ContainerResource metric for the main container."},
	{PodLevelRequests, "pod-level requests are the denominator, or would be on a newer release",
		"From Kubernetes 1.34 spec.resources.requests replaces the sum of the containers. Up to 1.37 the pod's overhead is added.",
		"Check the target before an upgrade, with --what-if kubernetes-version."},
	{HotContainer, "one container is over the target while the pod's sum is not",
		"A Resource metric divides all usage by all requests, so a roomy, idle container hides a busy one. Over means beyond the tolerance. It is a warning when that container does most of the pod's work.",
		"Add a ContainerResource metric for the busy container, or shrink the idle one's request."},
	{HotPods, "some pods are over the target while the mean is not",
		"The controller sees only the mean. Hot means beyond the tolerance and a quarter above the mean; it is a warning from twice the other pods' load.",
		"Even out the load: sticky sessions, long-lived connections, partitions or one slow revision. More replicas do not help an unbalanced pod."},
	{PhantomContainer, "the sample holds a container that the pod does not have",
		"The controller adds up every container in the sample. An adapter that also reports the sandbox or the pod's total inflates, often doubles, the usage.",
		`Mend the adapter's query, typically with container!="" and container!="POD".`},
	{MemoryHolds, "memory decides against the other metrics, and even the lightest pod is no lower than the dead band",
		"Most runtimes keep their memory when the load goes, and a new replica uses as much as the old ones. The mean then never falls, whatever the count.",
		"Drop the memory metric, or set its target or the request well above an idle pod's use."},
	{WithinTolerance, "the ratio is not 1 but inside the dead band",
		"Nothing scales while the ratio is within 10% of 1, by default. No condition says so. A ratio of exactly 1.1 scales up to Kubernetes 1.32 and holds from 1.33.",
		"Nothing, or move the target. Where the release allows it, behavior.scaleUp.tolerance narrows the band."},
	{RoundingHolds, "the ratio is outside the dead band and rounds up to the current count",
		"The proposal is rounded up. Going from 2 replicas to 1 takes half the target, not a tenth less.",
		"Nothing. Smaller pods make finer steps."},
	{MetricUnavailable, "a metric fails for the controller",
		"The finding names the layer: the API is not registered, is unavailable, answers with nothing, lacks the metric, or is served by another provider. For a metric that the plugin cannot read, the status decides.",
		"Repeat the request that is shown, and mend that layer."},
	{ScaleDownVetoed, "a failing metric blocks the scale-down that the others ask for",
		"The failing metric might have asked for more, so the controller only scales up until it works again.",
		"Mend the metric or remove it. After a long failure the scale-down comes at once, since the window has emptied."},
	{StatusStale, "the status shows values that the controller no longer acts on",
		"Up to Kubernetes 1.28 a failing pass leaves the last good values in place. On any release a pass that cannot get the scale does, and so does a controller that has not seen an edit.",
		"Trust the conditions, not the values in kubectl get hpa."},
}

var brakeEntries = []Entry{
	{MaxReplicasCap, "the metrics ask for more than maxReplicas",
		"The status never shows how many were asked for. An HPA that is at its maximum and satisfied does not have this finding.",
		"Raise the maximum if the nodes, the quota and what the pods depend on can take it."},
	{MinReplicasFloor, "the metrics ask for fewer than minReplicas",
		"Resting at the minimum is healthy.", "Nothing, or lower the minimum."},
	{Stabilized, "a stabilization window holds the count",
		"The controller follows the highest proposal of the last five minutes, by default. Without a behavior, a past spike can even push the count up. The window's content cannot be read, so the count is inferred and the end is an upper bound; --watch narrows it.",
		"Wait, or shorten stabilizationWindowSeconds."},
	{RateLimited, "a policy or the built-in doubling limits the step",
		"A policy counts from the replicas at the start of its period, so an earlier step can spend the budget. Without a behavior one pass may double the count, or reach 4.",
		"Wait for the steps that are shown, or loosen the policy."},
	{ReplicasNotServing, "replicas were asked for and are not Ready",
		"The HPA only writes a number. Pods can then be refused by a quota, fit no node, fail to pull their image or crash, and the HPA's status stays healthy.",
		"Mend what stops the pods. A higher maximum does not help."},
	{OtherWriter, "someone else has set spec.replicas since the HPA was created",
		"A GitOps tool, a pipeline or kubectl scale overwrites the count, and the HPA has to climb back. The evidence is managedFields, which kubectl get shows only with --show-managed-fields, and events.",
		"Make the tool ignore spec.replicas. Simply dropping the field from an applied manifest can reset the count to 1: first remove it from the last-applied configuration, or let the HPA take the field over."},
	{ScalingDisabled, "the target is at zero replicas",
		"Zero means switched off, unless the HPA may scale to zero itself. From Kubernetes 1.36 it wakes only a workload that it put to sleep. Under KEDA this is normal.",
		"Scale the workload to at least one replica."},
	{TargetUnusable, "the target is missing, in an unserved group, or has no scale or selector",
		"The controller finds its target by group and kind, and the pods by the selector in its scale.",
		"Correct spec.scaleTargetRef. A custom resource needs a scale subresource with a labelSelectorPath."},
	{AmbiguousSelector, "two HPAs select the same pods",
		"From Kubernetes 1.26 both stop. Before, both act, and they can fight.",
		"Keep one HPA for a workload, with all the metrics. If the targets differ, their pods need labels that tell them apart."},
	{KEDAManaged, "a ScaledObject owns the HPA",
		"KEDA rewrites the HPA, moves between zero and one replica itself, and serves a made-up value while in fallback.",
		"Edit the ScaledObject, not the HPA."},
}
