package live

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/test/scenarios/scene"
	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

// realNames are those of the shared cluster's scenes, and of the context.
var realNames = strings.Fields(`embassy bazaar harbour fleet- checkout basket ledger courier warehouse lighthouse unit0 emptied homeless bystander
	cashier doorman wicker abacus bicycle forklift lantern granite citadel squad otters dedicated lifeboat rabbit
	purchases footfall parcels_waiting invoices`)

func renamedContext(t *testing.T, user testcluster.User) string {
	t.Helper()
	return editedKubeconfig(t, user, func(config *clientcmdapi.Config) {
		config.CurrentContext, config.Contexts["embassy"] = "embassy", config.Contexts[testcluster.ContextName]
	})
}

// outcome is what redaction must not change about an entry.
type outcome struct {
	Findings []string
	Gaps     int
	Replicas counts
	Metrics  []int32
	Failures []report.Layer
	Targets  []corev1.ResourceList
	Updates  []report.Update
	Fitting  int
}

func outcomesOf(result report.Report) []outcome {
	var outcomes []outcome
	for _, entry := range result.HPAs {
		for ; entry != nil; entry = entry.WhatIf {
			o := outcome{Findings: findingsOf(entry.Entry), Gaps: len(entry.Gaps), Replicas: countsOf(entry)}
			for _, metric := range entry.Metrics {
				if metric.Failure != nil {
					o.Failures = append(o.Failures, metric.Failure.Layer)
				} else {
					o.Metrics = append(o.Metrics, *metric.ProposedReplicas)
				}
			}
			outcomes = append(outcomes, o)
		}
	}
	for _, entry := range result.VPAs {
		for ; entry != nil; entry = entry.WhatIf {
			o := outcome{Findings: findingsOf(entry.Entry), Gaps: len(entry.Gaps)}
			for _, container := range entry.Containers {
				o.Targets = append(o.Targets, container.Target, container.NewPod.Requests)
			}
			for _, pod := range entry.Pods {
				o.Updates = append(o.Updates, pod.Update)
			}
			if entry.Fit != nil {
				o.Fitting = entry.Fit.Fitting
			}
			outcomes = append(outcomes, o)
		}
	}
	return outcomes
}

func TestRedactionHidesEveryNameAndKeepsTheDecision(t *testing.T) {
	cluster := sharedCluster(t)
	fewRights := userWithout(t, cluster, "*.external.metrics.k8s.io", "deployments.apps", "nodes")
	for _, c := range []struct {
		user          testcluster.User
		command, rest string
	}{
		{cluster.User, "hpa", "checkout -n bazaar"},
		{cluster.User, "hpa", "-n bazaar"},
		{cluster.User, "hpa", "-A"},
		{cluster.User, "vpa", "checkout -n bazaar"},
		{fewRights, "hpa", "-n bazaar"},
		{fewRights, "vpa", "checkout -n bazaar"},
	} {
		line := c.command + " " + c.rest
		t.Run(line, func(t *testing.T) {
			context, saved := renamedContext(t, c.user), filepath.Join(t.TempDir(), "redacted.yaml")
			hidden := output(t, c.user, line+" -o json --redact", context, "--save", saved)
			lacks(t, "the report", hidden, realNames...)
			lacks(t, "the file", readFile(t, saved), realNames...)
			same(t, "outcomes", outcomesOf(explain(t, c.user, line)), outcomesOf(decode[report.Report](t, hidden)))
			same(t, "the replay", entriesIn(t, hidden), entriesIn(t, output(t, c.user, c.command+" -o json -f", saved)))
		})
	}
}

func TestRedactionCoversEveryCommand(t *testing.T) {
	cluster := sharedCluster(t)
	context, plain := renamedContext(t, cluster.User), filepath.Join(t.TempDir(), "plain.yaml")
	const workload = "workload deploy/checkout -n bazaar"
	contains(t, output(t, cluster.User, workload, context, "--save", plain), "embassy", "cashier", "parcels_waiting")
	for _, line := range []string{workload + " -o wide", workload + " -o markdown", "hpa -A", "vpa -A", "max-allowed"} {
		lacks(t, line, output(t, cluster.User, line+" --redact", context), realNames...)
	}
	watch := startWatch(t, cluster.User, "hpa ledger -n bazaar --redact", context)
	lacks(t, "--watch", watch.next()+watch.interrupt().Stdout, realNames...)

	// What-ifs are typed with the real names, here on a file that was saved with them.
	for _, whatIf := range []string{"usage.parcels_waiting=180", "request.cpu.cashier=250m"} {
		line := workload + " --what-if " + whatIf
		hidden := output(t, cluster.User, line+" -o json --redact -f", plain)
		lacks(t, line, hidden, realNames...)
		same(t, line, outcomesOf(explain(t, cluster.User, line, "-f", plain)), outcomesOf(decode[report.Report](t, hidden)))
	}
}

// wordsScene has names that are also words of the controller's messages, and names that only a
// message holds.
const wordsScene = `
name: prometheus
scaledBy: prometheus-operator
containers: [{name: metrics, cpu: "1"}, {name: request}, {name: found}]
pods: [{count: 2, cpu: 500m}]
hpa:
  max: 5
  metrics: [{resource: cpu, utilization: 50}]
  status:
    active: FailedGetResourceMetric
    error: 'the HPA was unable to compute the replica count: failed to get cpu utilization: unable to get metrics for resource cpu: no metrics returned from resource metrics API'
events:
- {reason: FailedGetResourceMetric, message: 'pods "zeppelin" had untolerated taint {cartographers: only}'}
`

func TestRedactionKeepsTheControllersOwnWords(t *testing.T) {
	cluster := sharedCluster(t)
	parsed, err := scene.Parse([]byte(wordsScene))
	must(t, err)
	world, err := parsed.Expand("words", time.Now())
	must(t, err)
	// Without samples, the message is all that says why the metric fails.
	world.Samples = nil
	dump, err := world.Dump()
	must(t, err)
	plain, saved := filepath.Join(t.TempDir(), "dump.yaml"), filepath.Join(t.TempDir(), "redacted.yaml")
	must(t, os.WriteFile(plain, dump, 0o600))

	hidden := outcomesOf(explain(t, cluster.User, "hpa --redact", "-f", plain, "--save", saved))
	same(t, "outcomes", outcomesOf(explain(t, cluster.User, "hpa -f", plain)), hidden)
	same(t, "the failure", []report.Layer{report.EmptyAnswer}, only(t, hidden).Failures)
	lacks(t, "the file", readFile(t, saved), "prometheus", "name: metrics", "zeppelin", "cartographers")
}
