package hpacauses

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/diagnosis"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/hpa"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/catalog"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

func (e *examiner) terminatedPods() {
	pods, _ := e.podsWhere(func(row *report.CountedPod, _ *corev1.Pod) bool { return row.Group == report.Ignored })
	if len(pods) == 0 {
		return
	}
	states := sets.New[string]()
	for _, pod := range pods {
		if pod.DeletionTimestamp != nil {
			states.Insert("terminating")
		} else {
			states.Insert(string(pod.Status.Phase))
		}
	}
	doNot := phrase.Pick(len(pods), "does", "do") + " not count"
	cause := diagnosis.New(catalog.TerminatedPodsIgnored, report.Note,
		fmt.Sprintf("%s %s %s and %s", names(pods), phrase.Pick(len(pods), "is", "are"), strings.Join(sets.List(states), " or "), doNot))
	// Those with a sample are what makes kubectl top tell another story.
	if sampled, _ := e.podsWhere(func(row *report.CountedPod, _ *corev1.Pod) bool {
		return row.Group == report.Ignored && row.Usage != nil
	}); len(sampled) > 0 {
		cause.Clause = phrase.Count(len(pods), "terminated pod") + " " + doNot
	}
	e.add(cause)
}

// countedAs words the stand-in that a metric gives its pods without a sample.
func countedAs(metric *report.Metric, pods int) string {
	verb := phrase.Pick(pods, "counts", "count")
	switch {
	case metric.Adjusted == nil || metric.Adjusted.Pods == metric.Measured.Pods:
		return phrase.Pick(pods, "is", "are") + " left out"
	case metric.Measured.Ratio >= 1:
		return verb + " as idle"
	case metric.TargetType == hpa.Utilization:
		return verb + " as fully busy"
	}
	return verb + " as on target"
}

func (e *examiner) succeededPods() {
	pods, metric := e.podsWhere(func(row *report.CountedPod, pod *corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodSucceeded && row.Group != report.Ignored
	})
	if len(pods) == 0 {
		return
	}
	how := countedAs(metric, len(pods))
	if metric.Adjusted == nil || metric.Adjusted.Pods == metric.Measured.Pods {
		how = phrase.Pick(len(pods), "is", "are") + " treated as running"
	}
	cause := e.weigh(catalog.SucceededPodsCounted, phrase.Count(len(pods), "Succeeded pod")+" "+how,
		"Without "+phrase.Pick(len(pods), "it", "them"), e.Without(pods))
	cause.Explain(fmt.Sprintf("Kubernetes %s ignores Failed and terminating pods, but not %s", e.Controller.Release, names(pods)))
	cause.Advice = "Delete " + phrase.Pick(len(pods), "it", "them") + ", after saving any logs that you need"
	cause.Command = e.deletePods(pods)
	e.add(cause)
}

// deletePods names a few pods, and selects many by their phase.
func (e *examiner) deletePods(pods []*corev1.Pod) string {
	if len(pods) > 3 || slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return strings.HasPrefix(pod.Name, "-") }) {
		return e.kubectl("delete", "pod", "--selector="+e.Scale.Selector, "--field-selector=status.phase="+string(pods[0].Status.Phase))
	}
	return e.kubectl(append([]string{"delete", "pod"}, objects.Names(pods)...)...)
}

// allSetAside reports whether a metric fails because no pod of it is left to measure.
func allSetAside(metric *report.Metric) bool {
	return metric.Failure != nil && metric.Failure.Layer == report.NoUsableSamples
}

func (e *examiner) missingMetrics() {
	// A metric that fails at its API has no samples at all, which is another finding.
	answered := func(metric *report.Metric) bool { return metric.Failure == nil || allSetAside(metric) }
	var pods []*corev1.Pod
	var metric *report.Metric
	for i := range e.pass.Metrics {
		if candidate := &e.pass.Metrics[i]; answered(candidate) && len(candidate.Pods) > 0 {
			var missing []*corev1.Pod
			for at, pod := range e.Pods {
				if candidate.Pods[at].Group == report.Missing && objects.Live(pod) {
					missing = append(missing, pod)
				}
			}
			if len(missing) > 0 && (metric == nil || candidate == e.deciding()) {
				pods, metric = missing, candidate
			}
		}
	}
	if metric == nil {
		return
	}
	fact := fmt.Sprintf("%d of %d pods %s no %s sample", len(pods), len(e.Pods), phrase.Pick(len(pods), "has", "have"), Label(metric))
	var cause diagnosis.Cause
	if allSetAside(metric) {
		cause = diagnosis.New(catalog.MissingMetrics, e.failureSeverity(), fact+", and no other pod counts")
	} else {
		fact += " and " + countedAs(metric, len(pods))
		if metric.Adjusted.Ratio != metric.Measured.Ratio {
			fact += fmt.Sprintf(", which turns %s into %s", value(metric, metric.Measured), value(metric, metric.Adjusted))
		}
		cause = e.weigh(catalog.MissingMetrics, fact, "Measured like the rest", e.measuredLikeTheRest(pods))
	}
	if !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return !e.justStarted(pod) }) && !allSetAside(metric) {
		cause.Severity, cause.Effect = report.Note, 0
		cause.Explain(names(pods) + " just started")
	} else {
		cause.Advice = "Find out why the metrics API does not report " + names(pods)
	}
	e.add(cause)
}

// justStarted reports whether a pod is too new to have been sampled.
func (e *examiner) justStarted(pod *corev1.Pod) bool {
	return pod.Status.StartTime != nil && e.Now.Sub(pod.Status.StartTime.Time) < 90*time.Second
}

// measuredLikeTheRest makes pods count, with the load of those that do.
func (e *examiner) measuredLikeTheRest(pods []*corev1.Pod) hpa.Input {
	in := e.Input
	in.Pods = slices.Clone(in.Pods)
	for i, pod := range in.Pods {
		if slices.Contains(pods, pod) {
			in.Pods[i] = in.Settled(pod.Name, pod.Spec)
		}
	}
	return in.EditSamples(func(i int, samples map[string]hpa.Sample) {
		metric := &e.pass.Metrics[i]
		for at, pod := range e.Pods {
			if metric.Failure == nil && metric.Pods[at].Group != report.Ready && slices.Contains(pods, pod) {
				samples[pod.Name] = e.sampleLike(metric, &metric.Pods[at], *metric.Measured)
			}
		}
	})
}

// sampleLike makes up a sample that loads a pod as heavily as a tally's pods are.
func (e *examiner) sampleLike(metric *report.Metric, row *report.CountedPod, like report.Tally) hpa.Sample {
	usage := float64(like.Usage) / float64(like.Pods)
	if metric.TargetType == hpa.Utilization {
		usage = float64(like.Usage) / float64(like.Request) * float64(*row.Request)
	}
	return hpa.Sample{Taken: e.Now, Containers: []hpa.ContainerSample{{Name: metric.Container, Value: int64(math.Round(usage))}}}
}

func (e *examiner) unreadyPods() {
	var reason string
	pods, metric := e.podsWhere(func(row *report.CountedPod, pod *corev1.Pod) bool {
		unready := row.Group == report.Unready && objects.Live(pod)
		if unready {
			reason = cmp.Or(reason, pod.Name+strings.TrimPrefix(row.Reason, "it"))
		}
		return unready
	})
	if len(pods) == 0 {
		return
	}
	count := phrase.Count(len(pods), "unready pod")
	var cause diagnosis.Cause
	switch {
	case allSetAside(metric):
		cause = diagnosis.New(catalog.UnreadyPods, e.failureSeverity(), fmt.Sprintf("%s %s set aside, and no pod is left to measure", count, phrase.Pick(len(pods), "is", "are")))
	case metric.Measured != nil && metric.Measured.Ratio > 1 && metric.Adjusted != nil:
		cause = e.weighUnready(pods, fmt.Sprintf("%s %s, which turns %s of %s into %s", count, countedAs(metric, len(pods)),
			value(metric, metric.Measured), Label(metric), value(metric, metric.Adjusted)))
	default:
		cause = diagnosis.New(catalog.UnreadyPods, report.Note, fmt.Sprintf("%s %s set aside", count, phrase.Pick(len(pods), "is", "are")))
	}
	if len(pods) > 1 {
		reason += "; also unready: " + names(pods[1:])
	}
	cause.Explain(reason)
	if cause.Severity != report.Note {
		cause.Advice, cause.Command = "If this lasts, see what keeps them from being Ready", e.kubectl("describe", "pod/"+pods[0].Name)
	}
	e.add(cause)
}

// weighUnready first asks what the pods' absence would change. An idle pod and an absent
// one often give the same count, and then the question is what they would add at work.
func (e *examiner) weighUnready(pods []*corev1.Pod, fact string) diagnosis.Cause {
	cause := e.weigh(catalog.UnreadyPods, fact, "Without "+phrase.Pick(len(pods), "it", "them"), e.Without(pods))
	if _, stuck := e.whyWaiting(pods); cause.Severity == report.Note && len(stuck) > 0 {
		cause = e.weigh(catalog.UnreadyPods, fact, "As busy as the rest", e.measuredLikeTheRest(pods))
	}
	// What keeps a pod from running is the deeper cause, and has a finding of its own.
	if slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return obstacle(pod) != "" }) {
		cause.Effect = min(cause.Effect, float64(len(pods)))
	}
	return cause
}

func (e *examiner) noReadyPods() {
	for i := range e.pass.Metrics {
		metric := &e.pass.Metrics[i]
		if metric.TargetType != hpa.Value || metric.Rule != report.Scaled || metric.Multiplier != 0 {
			continue
		}
		allReady := e.Input
		allReady.PodsUnknown = true
		cause := e.weigh(catalog.NoReadyPods, Level(metric)+", but its ratio multiplies 0 Ready pods", "With all replicas Ready", allReady)
		cause.Advice = "Get the pods Ready, or use an AverageValue target in " + e.field("metrics")
		e.add(cause)
		return
	}
}

func (e *examiner) foreignPods() {
	if len(e.foreign) == 0 {
		return
	}
	owners := sets.New[string]()
	for _, pod := range e.foreign {
		if top := e.Namespace.TopOwner(pod); top == (objects.Ref{}) {
			owners.Insert("no owner")
		} else {
			owners.Insert(top.String())
		}
	}
	owner := phrase.Names(sets.List(owners))
	cause := e.weigh(catalog.ForeignPods, fmt.Sprintf("its selector also matches %s of %s", phrase.Count(len(e.foreign), "pod"), owner),
		"Without "+phrase.Pick(len(e.foreign), "it", "them"), e.Without(e.foreign))
	cause.Explain(fmt.Sprintf("%s matches %s", e.Scale.Selector, names(e.foreign)))
	cause.Advice = "Relabel these pods in their own template. A selector is immutable: if theirs uses that label, recreate their owner"
	e.add(cause)
}
