package explain_test

import (
	"fmt"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/controllerflags"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
)

var now = time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)

var web = types.NamespacedName{Namespace: "shop", Name: "web"}

// scene is a Deployment with an HPA, built up pod by pod.
type scene struct {
	*snapshot.Snapshot
	hpa *autoscalingv2.HorizontalPodAutoscaler
}

func meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: web.Namespace, Name: name, Labels: labels.Set{"app": web.Name}}
}

func cpu(amount string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(amount)}
}

// newScene has no scale-down window, so that the desired count shows the arithmetic alone.
func newScene(replicas int32, metrics ...autoscalingv2.MetricSpec) *scene {
	s := &scene{Snapshot: &snapshot.Snapshot{}, hpa: &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: meta(web.Name),
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: web.Name},
			MinReplicas:    new(int32(1)), MaxReplicas: 100, Metrics: metrics,
		},
	}}
	s.Now, s.HPAs = metav1.NewTime(now), append(s.HPAs, s.hpa)
	s.Given.HPAFlags = []snapshot.Flag{{Name: controllerflags.DownscaleStabilization, Value: "0s"}}
	s.Workloads = []*snapshot.Workload{{
		TypeMeta: kinds.Deployment.TypeMeta(), ObjectMeta: meta(web.Name), Status: snapshot.WorkloadStatus{Replicas: replicas},
		Spec: snapshot.WorkloadSpec{Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: meta("").Labels}},
	}}
	return s
}

// pods adds Ready pods whose one container, app, requests a CPU. An empty usage gives no sample.
func (s *scene) pods(count int, usage string, edits ...func(*corev1.Pod)) *scene {
	for range count {
		pod := &corev1.Pod{
			ObjectMeta: meta(fmt.Sprintf("web-%02d", len(s.Pods))),
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Resources: corev1.ResourceRequirements{Requests: cpu("1")}}}},
			Status: corev1.PodStatus{
				Phase: corev1.PodRunning, StartTime: new(metav1.NewTime(now.Add(-time.Hour))),
				Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
			},
		}
		for _, edit := range edits {
			edit(pod)
		}
		if s.Pods = append(s.Pods, pod); usage != "" {
			s.PodMetrics = append(s.PodMetrics, &metricsv1.PodMetrics{
				ObjectMeta: pod.ObjectMeta, Timestamp: s.Now, Containers: []metricsv1.ContainerMetrics{{Name: pod.Spec.Containers[0].Name, Usage: cpu(usage)}},
			})
		}
	}
	return s
}

func (s *scene) with(edit func(*scene)) *scene {
	edit(s)
	return s
}

// queue sets the value of the external metric.
func (s *scene) queue(value string) *scene {
	s.MetricValues = []snapshot.MetricValue{{Metric: "queue", Value: resource.MustParse(value)}}
	return s
}

func (s *scene) explain(t *testing.T, version string) *report.HPA {
	t.Helper()
	s.ServerVersion = version
	result, err := explain.Explain(s.Snapshot, explain.Question{HPAs: []types.NamespacedName{web}})
	if err != nil {
		t.Fatal(err)
	}
	return result.HPAs[0]
}

func utilization(percent int32) autoscalingv2.MetricSpec {
	return autoscalingv2.MetricSpec{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricSource{
		Name: corev1.ResourceCPU, Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: &percent},
	}}
}

func external(target autoscalingv2.MetricTarget) autoscalingv2.MetricSpec {
	return autoscalingv2.MetricSpec{Type: autoscalingv2.ExternalMetricSourceType, External: &autoscalingv2.ExternalMetricSource{
		Metric: autoscalingv2.MetricIdentifier{Name: "queue"}, Target: target,
	}}
}

func perPod(value string) autoscalingv2.MetricTarget {
	return autoscalingv2.MetricTarget{AverageValue: new(resource.MustParse(value))}
}
