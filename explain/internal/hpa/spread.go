package hpa

import (
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
)

// mostSpread bounds the pods that are made up for a steady state.
const mostSpread = 5000

// Spread returns the steady state in which so many equal, Ready pods share today's load.
// Memory is not shared out: a replica keeps what it has.
func (in Input) Spread(replicas int32) Input {
	pass := Run(in)
	steady := in.WithScale(replicas, replicas)
	steady.Memory, steady.Pods, steady.Readings = Memory{}, nil, slices.Clone(in.Readings)
	at := slices.IndexFunc(in.Pods, func(pod *corev1.Pod) bool { return objects.Live(pod) && objects.Ready(pod) })
	if at < 0 || replicas < 1 || replicas > mostSpread {
		return steady
	}
	for i := range replicas {
		steady.Pods = append(steady.Pods, in.Settled(strconv.Itoa(int(i)), in.Pods[at].Spec))
	}
	for i, metric := range pass.Metrics {
		if in.Readings[i].Samples == nil || metric.Measured == nil {
			continue
		}
		sharers := replicas
		if metric.Name == string(corev1.ResourceMemory) {
			sharers = metric.Measured.Pods
		}
		each := in.total(i, &metric).Times(1 / float64(sharers))
		steady.Readings[i].Samples = make(map[string]Sample, replicas)
		for _, pod := range steady.Pods {
			steady.Readings[i].Samples[pod.Name] = each
		}
	}
	return steady
}

// Settled makes up a pod that has long been Ready.
func (in Input) Settled(name string, spec corev1.PodSpec) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec, Status: corev1.PodStatus{
		Phase: corev1.PodRunning, StartTime: new(metav1.NewTime(in.Now.Add(-24 * time.Hour))),
		Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
	}}
}

// total adds up the measured pods' samples, container by container.
func (in Input) total(index int, metric *report.Metric) Sample {
	total := Sample{Taken: in.Now}
	for _, row := range metric.Pods {
		for _, container := range in.Readings[index].Samples[row.Name].Containers {
			at := slices.IndexFunc(total.Containers, func(c ContainerSample) bool { return c.Name == container.Name })
			switch {
			case row.Group != report.Ready:
			case at < 0:
				total.Containers = append(total.Containers, container)
			default:
				total.Containers[at].Value += container.Value
			}
		}
	}
	return total
}

// ContainerUsage is what each container of the first pod uses of a metric.
func (in Input) ContainerUsage(index int) map[string]report.Milli {
	usage := map[string]report.Milli{}
	if len(in.Pods) > 0 {
		for _, container := range in.Readings[index].Samples[in.Pods[0].Name].Containers {
			usage[container.Name] = report.Milli(container.Value)
		}
	}
	return usage
}
