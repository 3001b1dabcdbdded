package conformance

import (
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

// lockstep runs the real controller one pass at a time. Every pass begins by reading the target's
// scale, so a proxy holds that request while the test changes the cluster and asks the plugin.
type lockstep struct {
	cluster    *testcluster.Cluster
	controller *testcluster.Process
	// turnstiles has a *turnstile for each namespace.
	turnstiles sync.Map
}

type turnstile struct {
	arrived, admitted atomic.Int32
}

func startLockstep(t *testing.T, cluster *testcluster.Cluster) *lockstep {
	t.Helper()
	l := &lockstep{cluster: cluster}
	proxy, err := cluster.StartProxy(cluster.User)
	must(t, err)
	proxy.SetHook(l.hold)
	// Each HPA that is held takes up a worker.
	l.controller, err = cluster.StartControllerManager("--kubeconfig="+proxy.Kubeconfig,
		"--concurrent-horizontal-pod-autoscaler-syncs=50")
	must(t, err)
	return l
}

func (l *lockstep) hold(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
	if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/scale") {
		gate := l.turnstile(namespaceOf(r))
		for turn := gate.arrived.Add(1); gate.admitted.Load() < turn && r.Context().Err() == nil; {
			time.Sleep(10 * time.Millisecond)
		}
	}
	upstream.ServeHTTP(w, r)
}

func (l *lockstep) turnstile(namespace string) *turnstile {
	gate, _ := l.turnstiles.LoadOrStore(namespace, &turnstile{})
	return gate.(*turnstile)
}

func namespaceOf(r *http.Request) string {
	_, rest, _ := strings.Cut(r.URL.Path, "/namespaces/")
	namespace, _, _ := strings.Cut(rest, "/")
	return namespace
}

// scenario is one HPA in a namespace of its own, whose pods each request one CPU.
type scenario struct {
	*testing.T
	*lockstep
	target workload
	pods   []*corev1.Pod
	passes int
}

func (l *lockstep) scenario(t *testing.T, kind workloadKind, replicas int32) *scenario {
	namespace := strings.ReplaceAll(t.Name()[strings.LastIndex(t.Name(), "/")+1:], "_", "-")
	return &scenario{T: t, lockstep: l, target: oneCPUWorkload(kind, namespace, "web", replicas)}
}

func oneCPUWorkload(kind workloadKind, namespace, name string, replicas int32) workload {
	return workload{
		kind: kind, namespace: namespace, name: name, labels: labels.Set{"app": name},
		replicas: replicas, statusReplicas: replicas,
		podSpec: corev1.PodSpec{
			Containers: []corev1.Container{container("app", corev1.ResourceList{cpu: amount(cpu, 1000)})},
		},
	}
}

// halfCPUAutoscaler aims at 50% of CPU, with 1 to 30 replicas.
func halfCPUAutoscaler(target workload) *autoscalingv2.HorizontalPodAutoscaler {
	return &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: target.meta(),
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: target.reference(),
			MaxReplicas:    30,
			Metrics: []autoscalingv2.MetricSpec{{
				Type: autoscalingv2.ResourceMetricSourceType,
				Resource: &autoscalingv2.ResourceMetricSource{
					Name: cpu,
					Target: autoscalingv2.MetricTarget{
						Type: autoscalingv2.UtilizationMetricType, AverageUtilization: new(int32(50)),
					},
				},
			}},
		},
	}
}

func (s *scenario) create(objects ...client.Object) {
	s.Helper()
	must(s.T, s.cluster.Create(s.Context(), objects...))
}

// addPods does what the workload's own controller would.
func (s *scenario) addPods(owner workload, count int) {
	s.Helper()
	for range count {
		pod := owner.pod(strconv.Itoa(len(s.pods)), time.Hour)
		s.create(pod)
		s.pods = append(s.pods, pod)
	}
}

func (s *scenario) setUtilization(percent int64) {
	for _, pod := range s.pods {
		s.cluster.Metrics.SetPods(testcluster.Sample(pod, corev1.ResourceList{cpu: amount(cpu, 10*percent)}))
	}
}

// outcome is what the rules give for one pass.
type outcome struct {
	proposed, desired int32
	// finding is one that the report must have, if any.
	finding string
}

// pass has the plugin predict the controller's next pass, lets that pass happen, and requires the
// plugin, the controller and the rules to agree.
func (s *scenario) pass(want outcome) {
	s.Helper()
	s.passes++
	gate := s.turnstile(s.target.namespace)
	awaitNextPass := func() {
		must(s.T, s.controller.Await(s.Context(), "the next pass", func() (bool, error) {
			return gate.arrived.Load() > gate.admitted.Load(), nil
		}))
	}
	awaitNextPass()
	predicted := explainHPA(s.T, s.cluster, s.target.namespace, s.target.name)
	gate.admitted.Add(1)
	awaitNextPass()

	hpa := &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: s.target.meta()}
	must(s.T, s.cluster.Client.Get(s.Context(), client.ObjectKeyFromObject(hpa), hpa))
	if actual := (pass{hpa.Status}); show(actual.desired()) != show(&want.desired) {
		s.Fatalf("pass %d: the controller set %s (%v), the rules give %d", s.passes,
			show(actual.desired()), actual.reasons(), want.desired)
	}
	proposed, desired := show(predicted.ProposedReplicas), show(predicted.DesiredReplicas)
	if proposed != show(&want.proposed) || desired != show(&want.desired) {
		s.Errorf("pass %d: the plugin has proposed %s and desired %s, want %d and %d\n%s", s.passes,
			proposed, desired, want.proposed, want.desired, predicted.Summary)
	}
	if want.finding != "" && !predicted.has(want.finding) {
		s.Errorf("pass %d: findings %v lack %s\n%s", s.passes, predicted.Findings, want.finding, predicted.Summary)
	}
}
