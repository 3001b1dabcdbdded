package hpacauses

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/hpa"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/catalog"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

func (e *examiner) memoryHolds() {
	metric := e.deciding()
	if e.pass.ProposedReplicas == nil || metric.Name != string(corev1.ResourceMemory) || !hpa.OfResource(metric) || metric.FromStatus {
		return
	}
	var lightest load
	for at := range metric.Pods {
		var one load
		if one.add(&metric.Pods[at]); one.Pods > 0 && (lightest.Pods == 0 || one.ratio(metric) < lightest.ratio(metric)) {
			lightest = one
		}
	}
	if ratio := lightest.ratio(metric); math.IsNaN(ratio) || ratio < metric.ToleranceLow-1e-9 {
		return
	}
	others := e.Input
	others.Spec.Metrics, others.Readings = nil, nil
	for i, other := range e.pass.Metrics {
		if other.Name != metric.Name {
			others.Spec.Metrics, others.Readings = append(others.Spec.Metrics, e.Spec.Metrics[i]), append(others.Readings, e.Readings[i])
		}
	}
	cause := e.weigh(catalog.MemoryHolds, fmt.Sprintf("%s, and even the lightest pod is at %s", Level(metric), lightest.level(metric)),
		"Without memory", others)
	if cause.ReplicasWithout == nil || *cause.ReplicasWithout >= *e.pass.ProposedReplicas {
		return
	}
	cause.Advice = "If memory does not fall as replicas are added, the count never will: raise the request, or drop the metric from " + e.field("metrics")
	e.add(cause)
}

func (e *examiner) phantomContainer() {
	phantoms := sets.New[string]()
	phantom := func(pod *corev1.Pod, name string) bool {
		return objects.Container(&pod.Spec, name) == nil &&
			!slices.ContainsFunc(pod.Spec.EphemeralContainers, func(c corev1.EphemeralContainer) bool { return c.Name == name })
	}
	pods, metric := e.podsWhere(func(row *report.CountedPod, pod *corev1.Pod) bool {
		found := false
		for _, container := range row.Containers {
			if row.Group == report.Ready && phantom(pod, container.Name) {
				found = true
				phantoms.Insert(strconv.Quote(container.Name))
			}
		}
		return found
	})
	if len(pods) == 0 {
		return
	}
	actual := e.EditSamples(func(i int, samples map[string]hpa.Sample) {
		for _, pod := range pods {
			if sample, ok := samples[pod.Name]; ok && hpa.OfResource(&e.pass.Metrics[i]) {
				sample.Containers = objects.Filter(sample.Containers, func(c hpa.ContainerSample) bool { return !phantom(pod, c.Name) })
				samples[pod.Name] = sample
			}
		}
	})
	cause := e.weigh(catalog.PhantomContainer, fmt.Sprintf("the %s samples of %s include container %s, which the pods do not have",
		metric.Name, phrase.Count(len(pods), "pod"), phrase.Names(sets.List(phantoms))), "Without it", actual)
	cause.Advice = "Make the metrics adapter report only real containers"
	e.add(cause)
}
