package plugin_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin"
)

type outcome struct {
	status      int
	out, errors string
}

// run executes a command line in this process, with the input on standard input.
func run(t testing.TB, input string, args ...string) outcome {
	t.Helper()
	streams, in, out, errOut := genericiooptions.NewTestIOStreams()
	in.WriteString(input)
	status := plugin.Run(t.Context(), append([]string{"kubectl-autoscale_explain"}, args...), streams, "v0.0.0-test")
	return outcome{status, out.String(), errOut.String()}
}

// explained runs a command on the input, and fails unless it gives a report.
func explained(t testing.TB, input string, args ...string) string {
	t.Helper()
	result := run(t, input, append(args, "-f", "-")...)
	if result.status != 0 {
		t.Fatalf("%v: exit status %d: %s", args, result.status, result.errors)
	}
	return result.out
}

func decoded(t testing.TB, input string, args ...string) *report.Report {
	t.Helper()
	var result report.Report
	if err := json.Unmarshal([]byte(explained(t, input, append(args, "-o", "json")...)), &result); err != nil {
		t.Fatal(err)
	}
	return &result
}

// refused fails unless the outcome is exit status 1 with one line that holds the words.
func (o outcome) refused(t *testing.T, words string) {
	t.Helper()
	if o.status != 1 || o.out != "" || strings.Count(o.errors, "\n") != 1 || !strings.Contains(o.errors, words) {
		t.Errorf("got status %d, output %q and error %q; want one line with %q", o.status, o.out, o.errors, words)
	}
}

const hpaManifest = `apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 100
`

func deployment(replicas int) string {
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {replicas: %d, selector: {matchLabels: {app: web}}}
status: {replicas: %[1]d}
`, replicas)
}

// pod requests 1 CPU and 1Gi, and has a sample unless usage is empty.
func pod(name, phase, ready, usage string) string {
	text := fmt.Sprintf(`---
apiVersion: v1
kind: Pod
metadata: {name: %q, namespace: shop, labels: {app: web}}
spec: {containers: [{name: app, resources: {requests: {cpu: "1", memory: 1Gi}}}]}
status: {phase: %s, startTime: "2026-12-25T10:00:00Z", conditions: [{type: Ready, status: %q, lastTransitionTime: "2026-12-25T10:00:05Z"}]}
`, name, phase, ready)
	if usage == "" {
		return text
	}
	return text + fmt.Sprintf(`---
apiVersion: metrics.k8s.io/v1beta1
kind: PodMetrics
metadata: {name: %q, namespace: shop}
timestamp: "2026-12-25T12:00:00Z"
window: 30s
containers: [{name: app, usage: {cpu: %s, memory: 300Mi}}]
`, name, usage)
}

// busy is two pods at 120% of their request. Against the default target of 80% that asks for 3.
var busy = deployment(2) + pod("web-0", "Running", "True", "1200m") + pod("web-1", "Running", "True", "1200m")

func TestBadCommandLinesGetOneLine(t *testing.T) {
	for line, words := range map[string]string{
		"hpa wbe":                          "did you mean web?",
		"hpa web -n other":                 "there is one in namespace shop",
		"hpa deploy/web":                   "workload deploy/web",
		"hpa web -o table":                 "markdown",
		"hpa web --color red":              "auto, always or never",
		"hpa web --fail-on note":           "warning or error",
		"hpa web --tolerance -1":           "zero or more",
		"hpa web --feature-gates X":        "NAME=true|false",
		"hpa web --kubernetes-version new": "such as 1.34",
		"hpa web --watch":                  "needs a cluster",
		"hpa -l a=(":                       "-l",
		"vpa --vpa-flag min-replica=1":     "did you mean min-replicas?",
		"workload web":                     "TYPE/NAME",
		"workload deploy/wbe":              "did you mean web?",
		"max-allowed":                      "nodes",
		"max-allowed --margin 120%":        "below 100%",
	} {
		t.Run(line, func(t *testing.T) {
			run(t, hpaManifest+busy, append(strings.Fields(line), "-f", "-")...).refused(t, words)
		})
	}
}

func TestKindsCanBeSpeltAsInKubectl(t *testing.T) {
	want := explained(t, hpaManifest+busy, "hpa", "web")
	for _, line := range []string{"hpa/web", "hpa hpa/web", "hpas web", "horizontalpodautoscalers.autoscaling web", "-n shop HorizontalPodAutoscaler/web"} {
		if got := explained(t, hpaManifest+busy, strings.Fields(line)...); got != want {
			t.Errorf("%s gives:\n%s", line, got)
		}
	}
}

func TestFailOnIsAlikeInEveryFormat(t *testing.T) {
	capped := strings.Replace(hpaManifest, "maxReplicas: 100", "maxReplicas: 2", 1) + busy
	for _, format := range []string{"", "wide", "markdown", "jira", "json", "yaml", "jsonpath={.kind}"} {
		for level, want := range map[string]int{"warning": 2, "error": 0} {
			if got := run(t, capped, "hpa", "web", "-f", "-", "-o", format, "--fail-on", level); got.status != want || got.out == "" {
				t.Errorf("-o %s --fail-on %s: status %d with %d bytes, want %d and a report", format, level, got.status, len(got.out), want)
			}
		}
	}
}

func TestStandardPrinters(t *testing.T) {
	for _, format := range []string{"jsonpath={.hpas[0].desiredReplicas}", "go-template={{(index .hpas 0).desiredReplicas}}"} {
		if got := explained(t, hpaManifest+busy, "hpa", "-o", format); got != "3" {
			t.Errorf("-o %s gives %q, want 3", format, got)
		}
	}
}

func TestColourChangesNothingElse(t *testing.T) {
	t.Setenv("NO_COLOR", "1")
	plain, coloured := explained(t, hpaManifest+busy, "hpa", "web"), explained(t, hpaManifest+busy, "hpa", "web", "--color", "always")
	if stripped := regexp.MustCompile("\x1b\\[[\\d;]*m").ReplaceAllString(coloured, ""); coloured == plain || stripped != plain {
		t.Errorf("with colour:\n%q\nwithout:\n%q", coloured, plain)
	}
}
