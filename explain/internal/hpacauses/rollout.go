package hpacauses

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/diagnosis"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/hpa"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/catalog"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

func (e *examiner) rolloutInflates() {
	metric := e.deciding()
	if e.pass.ProposedReplicas == nil || metric.Multiplier <= e.current || e.current == 0 {
		return
	}
	var cause diagnosis.Cause
	if metric.TargetType == hpa.AverageValue && !hpa.PerPod(metric) {
		if metric.Rule != report.WithinTolerance {
			return
		}
		cause = e.weigh(catalog.RolloutInflates,
			fmt.Sprintf("%s is within the tolerance, so it proposes status.replicas, which is %d during the rollout", Label(metric), metric.Multiplier),
			"Without the surge", e.WithScale(e.current, e.current))
		if cause.ReplicasWithout == nil || *cause.ReplicasWithout > *e.pass.ProposedReplicas {
			return
		}
	} else {
		surplus := e.surplus()
		if len(surplus) == 0 || metric.Rule != report.Scaled {
			return
		}
		cause = e.weigh(catalog.RolloutInflates,
			fmt.Sprintf("the rollout has %d pods counted, not %d, so %s", metric.Multiplier, e.current, e.demand()),
			"Without the surge", e.Without(surplus).WithScale(e.current, e.current))
		if cause.ReplicasWithout == nil || *cause.ReplicasWithout >= *e.pass.ProposedReplicas {
			return
		}
		cause.Explain("That leaves out the surge pods' load, which will move to the others if it is real")
	}
	cause.Advice = "Let the rollout of " + e.Target.String() + " finish. A lower maxSurge or a scale-up window prevents this"
	e.add(cause)
}

// surplus returns the pods that a rollout or a canary runs beyond the replica count,
// the newest being the extra ones.
func (e *examiner) surplus() []*corev1.Pod {
	owners := sets.New[objects.Ref]()
	pods := objects.Filter(e.Pods, func(pod *corev1.Pod) bool {
		counts := objects.Live(pod) && pod.Status.Phase != corev1.PodPending && (!slices.Contains(e.foreign, pod) || canary(pod))
		if counts {
			owners.Insert(objects.Owner(pod))
		}
		return counts
	})
	// A single ReplicaSet with too many pods is only finishing a scale-down.
	rolling := len(owners) > 1 || e.Scale.StatusReplicas > e.current && !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return objects.Owner(pod).Kind != "" })
	if len(pods) <= int(e.current) || !rolling {
		return nil
	}
	rank := func(pod *corev1.Pod) int { return min(slices.Index(e.foreign, pod), 0) }
	slices.SortStableFunc(pods, func(a, b *corev1.Pod) int { return cmp.Or(rank(a)-rank(b), started(a).Compare(started(b))) })
	return pods[e.current:]
}

func canary(pod *corev1.Pod) bool {
	return strings.Contains(objects.Owner(pod).Name+labels.Set(pod.Labels).String(), "canary")
}

func started(pod *corev1.Pod) time.Time {
	return ptr.Deref(pod.Status.StartTime, pod.CreationTimestamp).Time
}

func (e *examiner) startupSpike() {
	metric := e.deciding()
	if e.pass.ProposedReplicas == nil || *e.pass.ProposedReplicas <= e.current || metric.Name != string(corev1.ResourceCPU) || !hpa.OfResource(metric) || len(metric.Pods) == 0 {
		return
	}
	var young, old load
	var warmUp time.Duration
	for at, pod := range e.Pods {
		if row := &metric.Pods[at]; e.Young(pod) {
			if young.add(row); row.Group == report.Ready {
				warmUp = max(warmUp, objects.Condition(pod, corev1.PodReady).LastTransitionTime.Sub(started(pod)))
			}
		} else {
			old.add(row)
		}
	}
	if young.Pods == 0 || old.Pods == 0 || math.IsNaN(old.ratio(metric)) || young.ratio(metric) < 1.5*old.ratio(metric) {
		return
	}
	warm := e.EditSamples(func(i int, samples map[string]hpa.Sample) {
		for _, row := range young.rows {
			if i == *e.pass.Deciding {
				samples[row.Name] = e.sampleLike(metric, row, old.Tally)
			}
		}
	})
	cause := e.weigh(catalog.StartupSpike, fmt.Sprintf("%s, Ready after %s, %s at %s and the older ones at %s",
		phrase.Count(young.Pods, "young pod"), phrase.Duration(warmUp), phrase.Pick(young.Pods, "runs", "run"),
		young.level(metric), old.level(metric)), "At that level", warm)
	if cause.ReplicasWithout == nil || *cause.ReplicasWithout >= *e.pass.ProposedReplicas {
		return
	}
	cause.Explain("The young " + phrase.Pick(young.Pods, "one is ", "ones are ") + young.names())
	cause.Advice = fmt.Sprintf("Keep pods unready until they are warm, with a probe in %s, or set a window in %s",
		e.templateOf(e.Pods[0]), e.field("behavior.scaleUp"))
	e.add(cause)
}
