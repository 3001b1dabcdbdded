// Package kinds knows the Kubernetes kinds that an explanation reads, so that the
// common path needs no discovery.
package kinds

import (
	"path"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
)

// Kind is a kind of object and where the API serves it.
type Kind struct {
	Name, Group, Version, Plural string
	// Custom kinds are served as JSON only.
	Custom bool
}

// The kinds that are read by name.
var (
	HPA          = Kind{Name: "HorizontalPodAutoscaler", Group: "autoscaling", Version: "v2", Plural: "horizontalpodautoscalers"}
	VPA          = Kind{Name: "VerticalPodAutoscaler", Group: "autoscaling.k8s.io", Version: "v1", Plural: "verticalpodautoscalers", Custom: true}
	Checkpoint   = Kind{Name: "VerticalPodAutoscalerCheckpoint", Group: "autoscaling.k8s.io", Version: "v1", Plural: "verticalpodautoscalercheckpoints", Custom: true}
	ScaledObject = Kind{Name: "ScaledObject", Group: "keda.sh", Version: "v1alpha1", Plural: "scaledobjects", Custom: true}
	Rollout      = Kind{Name: "Rollout", Group: "argoproj.io", Version: "v1alpha1", Plural: "rollouts", Custom: true}
	APIService   = Kind{Name: "APIService", Group: "apiregistration.k8s.io", Version: "v1", Plural: "apiservices", Custom: true}
	Scale        = Kind{Name: "Scale", Group: "autoscaling", Version: "v1"}
	Pod          = Kind{Name: "Pod", Version: "v1", Plural: "pods"}
	PodMetrics   = Kind{Name: "PodMetrics", Group: "metrics.k8s.io", Version: "v1beta1", Plural: "pods"}
	Node         = Kind{Name: "Node", Version: "v1", Plural: "nodes"}
	Namespace    = Kind{Name: "Namespace", Version: "v1", Plural: "namespaces"}
	Event        = Kind{Name: "Event", Version: "v1", Plural: "events"}
	ConfigMap    = Kind{Name: "ConfigMap", Version: "v1", Plural: "configmaps"}
	LimitRange   = Kind{Name: "LimitRange", Version: "v1", Plural: "limitranges"}
	Quota        = Kind{Name: "ResourceQuota", Version: "v1", Plural: "resourcequotas"}
	Budget       = Kind{Name: "PodDisruptionBudget", Group: "policy", Version: "v1", Plural: "poddisruptionbudgets"}
	Lease        = Kind{Name: "Lease", Group: "coordination.k8s.io", Version: "v1", Plural: "leases"}

	MutatingWebhook = Kind{Name: "MutatingWebhookConfiguration", Group: "admissionregistration.k8s.io", Version: "v1", Plural: "mutatingwebhookconfigurations"}

	Deployment            = Kind{Name: "Deployment", Group: "apps", Version: "v1", Plural: "deployments"}
	ReplicaSet            = Kind{Name: "ReplicaSet", Group: "apps", Version: "v1", Plural: "replicasets"}
	StatefulSet           = Kind{Name: "StatefulSet", Group: "apps", Version: "v1", Plural: "statefulsets"}
	DaemonSet             = Kind{Name: "DaemonSet", Group: "apps", Version: "v1", Plural: "daemonsets"}
	ReplicationController = Kind{Name: "ReplicationController", Version: "v1", Plural: "replicationcontrollers"}
	Job                   = Kind{Name: "Job", Group: "batch", Version: "v1", Plural: "jobs"}
	CronJob               = Kind{Name: "CronJob", Group: "batch", Version: "v1", Plural: "cronjobs"}
)

// NodeLoad is the kind of a gap in the requests of the pods on each node.
const NodeLoad = "NodeLoad"

// GardenerPoolLabel is on every node of a Gardener shoot.
const GardenerPoolLabel = "worker.gardener.cloud/pool"

// PoolLabels are how the usual providers name a node's pool, the most telling first.
var PoolLabels = []string{
	GardenerPoolLabel, "cloud.google.com/gke-nodepool", "eks.amazonaws.com/nodegroup", "karpenter.sh/nodepool",
	"kubernetes.azure.com/agentpool", "agentpool", "kops.k8s.io/instancegroup", "node-pool", "nodepool", "pool", "node.kubernetes.io/instance-type",
}

// Workloads are the built-in kinds that own pods.
var Workloads = []Kind{Deployment, ReplicaSet, StatefulSet, DaemonSet, ReplicationController, Job, CronJob}

// APIVersion is the group and version as an object states them.
func (k Kind) APIVersion() string { return path.Join(k.Group, k.Version) }

// TypeMeta is the type as an object states it.
func (k Kind) TypeMeta() metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: k.APIVersion(), Kind: k.Name}
}

// Resource is the name by which kubectl and RBAC know the kind, such as "deployments.apps".
func (k Kind) Resource() string { return strings.TrimSuffix(k.Plural+"."+k.Group, ".") }

// Scalable reports whether a built-in workload has a scale subresource.
func (k Kind) Scalable() bool { return k != DaemonSet && k != Job && k != CronJob }

// GroupOf is the group of an apiVersion.
func GroupOf(apiVersion string) string {
	group, _, found := strings.Cut(apiVersion, "/")
	if !found {
		return ""
	}
	return group
}

// BuiltIn finds a built-in workload kind as the HPA controller does: by group and kind.
func BuiltIn(apiVersion, kind string) (Kind, bool) {
	known, ok := Named(kind)
	return known, ok && known.Group == GroupOf(apiVersion)
}

// Named finds a built-in workload kind as the VPA does: by its name alone.
func Named(kind string) (Kind, bool) {
	for _, known := range Workloads {
		if known.Name == kind {
			return known, true
		}
	}
	return Kind{}, false
}

// Misspelt reports whether a reference names a built-in kind under a group that cannot serve it.
func Misspelt(apiVersion, kind string) bool {
	known, ok := Named(kind)
	group := GroupOf(apiVersion)
	// The group of a custom resource always has a dot.
	return ok && group != known.Group && !strings.Contains(group, ".")
}

// Selector is the pod selector of a workload, in the form that its scale gives it.
func Selector(w *snapshot.Workload) string {
	if w.Status.Selector != "" {
		return w.Status.Selector
	}
	selector, err := metav1.LabelSelectorAsSelector(w.Spec.Selector)
	if err != nil {
		return ""
	}
	return selector.String()
}
