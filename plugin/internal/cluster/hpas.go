package cluster

import (
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/metricapi"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/intake"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/untrusted"
)

func targetOfHPA(object *autoscalingv2.HorizontalPodAutoscaler) target {
	return target{object.Namespace, object.Spec.ScaleTargetRef}
}

// wantedHPAs are those that are asked about and, for a question about VPAs, those on the same workloads.
func (r *reader) wantedHPAs() (wanted, others []*autoscalingv2.HorizontalPodAutoscaler) {
	all, _ := r.hpas()
	shared := sets.New[workloadKey]()
	if !r.HPAs {
		vpas, _ := r.vpas()
		for _, object := range vpas {
			if r.HasVPA(object) {
				shared.Insert(targetOfVPA(object).key())
			}
		}
	}
	for _, object := range all {
		if r.HasHPA(object) || shared.Has(targetOfHPA(object).key()) {
			wanted = append(wanted, object)
		} else {
			others = append(others, object)
		}
	}
	if r.Edits != nil && len(wanted) > 0 {
		wanted = append(wanted, r.Edits.HPAs...)
	}
	return wanted, others
}

// workloadKey identifies a target whatever its apiVersion.
type workloadKey struct{ namespace, kind, name string }

func (t target) key() workloadKey { return workloadKey{t.namespace, t.Kind, t.Name} }

func (r *reader) followHPAs() {
	wanted, others := r.wantedHPAs()
	if len(wanted) == 0 {
		return
	}
	var targets, sampled, neighbours []target
	var keda bool
	for _, object := range wanted {
		targets = append(targets, targetOfHPA(object))
		keda = keda || ptr.Deref(metav1.GetControllerOfNoCopy(object), metav1.OwnerReference{}).Kind == kinds.ScaledObject.Name
		if slices.ContainsFunc(object.Spec.Metrics, func(spec autoscalingv2.MetricSpec) bool { return spec.Resource != nil || spec.ContainerResource != nil }) {
			sampled = append(sampled, targetOfHPA(object))
		}
	}
	namespaces, wide := namespacesOf(targets), r.wide(targets)
	// A neighbour's selector may make one of ours ambiguous.
	for _, object := range others {
		if _, near := slices.BinarySearch(namespaces, object.Namespace); near {
			neighbours = append(neighbours, targetOfHPA(object))
		}
	}
	r.spawn(r.controllerManager)
	r.spawn(func() { r.hpaEvents(wanted, namespaces, wide) })
	if keda {
		r.spawn(func() { r.needIn(namespaces, read{kind: kinds.ScaledObject}) })
	}
	targetsRead := r.spawn(func() { r.workloads(targets, neighbours) })
	r.spawn(func() { r.metrics(wanted, targetsRead) })
	if wide {
		// Whole lists need no selector, so they start at once.
		r.spawn(func() {
			r.selected(targets, wide, read{kind: kinds.Pod, essential: true}, read{kind: kinds.ReplicaSet})
		})
	} else {
		targetsRead()
	}
	r.spawn(func() { r.selected(sampled, wide, read{kind: kinds.PodMetrics}) })
	targetsRead()
	r.spawn(func() { r.rollouts(targets) })
	r.pods(targets, wide)
	if slices.ContainsFunc(r.collector.Pods(), func(pod *corev1.Pod) bool { return unschedulable(pod) && r.anySelects(targets, pod) }) {
		r.nodes()
	}
}

func unschedulable(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse
	})
}

func (r *reader) hpaEvents(wanted []*autoscalingv2.HorizontalPodAutoscaler, namespaces []string, wide bool) {
	if wide {
		r.events(namespaces, "involvedObject.kind="+kinds.HPA.Name, "reason=FailedCreate", "reason=ScalingReplicaSet")
		return
	}
	for _, object := range wanted {
		r.spawn(func() { r.eventsOf(object.Namespace, object.Name) })
		r.spawn(func() { r.eventsOf(object.Namespace, object.Spec.ScaleTargetRef.Name) })
	}
}

func (r *reader) events(namespaces []string, fieldSelectors ...string) {
	for _, fields := range fieldSelectors {
		r.spawn(func() { r.needIn(namespaces, read{kind: kinds.Event, fields: fields}) })
	}
}

// rollouts looks for an Argo Rollout that has taken over from a Deployment that is gone or at zero.
func (r *reader) rollouts(targets []target) {
	var idle []target
	for _, t := range targets {
		if found, _ := r.collector.Workload(t.namespace, t.reference); t.Kind == kinds.Deployment.Name && (found == nil || ptr.Deref(found.Spec.Replicas, 1) == 0) {
			idle = append(idle, t)
		}
	}
	if list := (read{kind: kinds.Rollout}); len(idle) > 0 {
		if namespaces := namespacesOf(idle); len(namespaces) == 1 {
			list.namespace = namespaces[0]
		}
		r.try(list)
	}
}

// metrics makes the controller's request for each custom and external metric.
func (r *reader) metrics(wanted []*autoscalingv2.HorizontalPodAutoscaler, targetsRead func()) {
	for _, object := range wanted {
		for _, spec := range object.Spec.Metrics {
			if source, ok := metricapi.SourceOf(spec); ok && source.Group != metricapi.ResourceGroup {
				r.spawn(func() { r.metric(object, spec, source, targetsRead) })
			}
		}
	}
}

func (r *reader) metric(object *autoscalingv2.HorizontalPodAutoscaler, spec autoscalingv2.MetricSpec, source metricapi.Source, targetsRead func()) {
	answer := snapshot.MetricRead{Namespace: object.Namespace, HPA: object.Name, Metric: intake.MaskMetric(spec)}
	var err error
	var podSelector string
	if source.Object != nil && !source.OfNamespace() {
		answer.Resource = r.resourceOf(*source.Object)
	}
	if source.Group == metricapi.CustomGroup {
		answer.Version, err = r.customVersion()
	}
	if source.PerPod() {
		targetsRead()
		if _, podSelector = r.collector.Workload(object.Namespace, object.Spec.ScaleTargetRef); podSelector == "" {
			return
		}
	}
	var body []byte
	if asked := source.Request(object.Namespace, podSelector, answer.Version, answer.Resource); err == nil {
		body, err = r.fetch(request{path: asked.Path, query: asked.Query})
	}
	if err == nil {
		if answer.Values, err = intake.MetricValues(body); err != nil {
			err = malformedError{err}
		}
	}
	for i := range answer.Values {
		answer.Values[i] = snapshot.MetricValue{Name: answer.Values[i].Name, Value: answer.Values[i].Value}
	}
	if err != nil {
		answer.Gap = r.metricGap(source, object.Namespace, err)
		// To RBAC a custom metric is one thing to get, and an external one a list.
		if masked, _ := metricapi.SourceOf(answer.Metric); source.Group == metricapi.CustomGroup {
			answer.Gap.Name = masked.Name
		}
	}
	r.collector.Note(func(record *snapshot.Record) { record.MetricReads = append(record.MetricReads, answer) })
	if source.Group == metricapi.ExternalGroup && len(answer.Values) == 0 && (answer.Gap == nil || answer.Gap.Cause != snapshot.TimedOut) {
		r.try(read{kind: kinds.APIService, name: "v1beta1." + source.Group})
	}
}

// metricGap tells an API that is not there from one that lacks the metric: both answer 404.
func (r *reader) metricGap(source metricapi.Source, namespace string, err error) *snapshot.Gap {
	cause, message := r.classify(err)
	if cause == snapshot.NotServed || cause == snapshot.NotFound {
		if _, err := r.versionsOf(source.Group); apierrors.IsNotFound(err) {
			cause = snapshot.NotServed
		} else if err == nil {
			cause = snapshot.NotFound
		}
	}
	return &snapshot.Gap{Kind: "Metric", Resource: "*." + source.Group, Namespace: namespace, Cause: cause, Message: untrusted.Message(message)}
}

func (r *reader) customVersion() (string, error) {
	versions, err := r.versionsOf(metricapi.CustomGroup)
	for _, version := range versions {
		if version == "v1beta2" || version == "v1beta1" {
			return version, nil
		}
	}
	return "v1beta2", err
}

// resourceOf names the resource of an Object metric's kind.
func (r *reader) resourceOf(object reference) string {
	kind, gap := r.discover(object)
	if gap != nil {
		kind = kinds.Kind{Group: kinds.GroupOf(object.APIVersion), Plural: strings.ToLower(object.Kind) + "s"}
	}
	return kind.Resource()
}
