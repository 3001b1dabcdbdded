package plugin_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/render"
)

// hostile is a name that tries to leave the terminal's line, a ticket's block and a shell's word.
const hostile = "x\x1b[2J\u009b\r\n```\n{noformat}````<b>*[a](b)$(touch owned)'"

// spiked holds at 2, since a Succeeded pod with the hostile name counts as fully busy.
var spiked = hpaManifest + "  behavior: {scaleDown: {stabilizationWindowSeconds: 0}}\n" + deployment(2) +
	pod("web-0", "Running", "True", "100m") + pod("web-1", "Running", "True", "100m") + pod(hostile, "Succeeded", "False", "")

func TestControlCharactersReachNoOutput(t *testing.T) {
	for _, format := range []string{"", "wide", "markdown", "jira", "json", "yaml", "jsonpath={.hpas[0].metrics[0].pods[*].name}"} {
		if out := explained(t, spiked, "hpa", "web", "-o", format); strings.ContainsAny(out, "\x1b\u009b\r") || !strings.Contains(out, "owned") {
			t.Errorf("-o %s:\n%q", format, out)
		}
	}
}

func TestMarkdownIsAHeadingAndOneBlock(t *testing.T) {
	input := strings.Replace(spiked, "maxReplicas: 100", "maxReplicas: 100\n  metrics: [{type: Resource, resource: {name: '<b>*a* `b` [c](d) _e_', target: {type: Utilization, averageUtilization: 5}}}]", 1)
	source := []byte(explained(t, input, "hpa", "web", "-o", "markdown"))
	document := goldmark.New().Parser().Parse(text.NewReader(source))
	heading, block := document.FirstChild(), document.LastChild()
	if document.ChildCount() != 2 || heading.Kind() != ast.KindHeading || block.Kind() != ast.KindFencedCodeBlock {
		t.Fatalf("not a heading and a block:\n%s", source)
	}
	for part := heading.FirstChild(); part != nil; part = part.NextSibling() {
		if part.Kind() != ast.KindText {
			t.Errorf("the heading holds a %s:\n%s", part.Kind(), source)
		}
	}
	if got, want := string(block.Lines().Value(source)), explained(t, input, "hpa", "web"); got != want || !strings.Contains(got, "2026-12-25T12:00:00Z, autoscale-explain v0.0.0-test") {
		t.Errorf("the block holds:\n%s\nwant the stamped report:\n%s", got, want)
	}
}

func TestJiraBlockCannotBeClosed(t *testing.T) {
	out := explained(t, spiked, "hpa", "web", "-o", "jira")
	if !strings.HasPrefix(out, "h3. HPA shop/web") || strings.Count(out, "{noformat}") != 2 || !strings.HasSuffix(out, "\n{noformat}\n") {
		t.Error(out)
	}
}

func TestSuggestedCommandsSurviveAShell(t *testing.T) {
	shell, err := exec.LookPath("sh")
	if err != nil {
		t.Skip("no POSIX shell")
	}
	for padding := 40; padding < 130; padding++ {
		name := strings.Repeat("a", padding) + " $(echo b); 'c' `d`"
		out := explained(t, strings.Replace(spiked, strconv.Quote(hostile), strconv.Quote(name), 1), "hpa", "web")
		command, _, _ := strings.Cut(out[strings.Index(out, "kubectl -n"):], "\n\n")
		words, err := exec.CommandContext(t.Context(), shell, "-c", `kubectl() { printf '%s|' "$@"; }; `+command).CombinedOutput()
		if want := "-n|shop|delete|pod|" + name + "|"; err != nil || string(words) != want {
			t.Fatalf("the shell reads\n%s\nas %q (%v)", command, words, err)
		}
	}
}

func TestSeventyPodsFitOneScreen(t *testing.T) {
	input := hpaManifest + `  metrics:
  - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
  - {type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 60}}}
` + deployment(60)
	troubled := [][3]string{{"Succeeded", "False", ""}, {"Failed", "False", "1"}, {"Pending", "False", ""}, {"Running", "False", "5m"}, {"Running", "True", ""}}
	for i := range 70 {
		state := [3]string{"Running", "True", "900m"}
		if i < 2*len(troubled) {
			state = troubled[i/2]
		}
		input += pod(fmt.Sprintf("checkout-service-frontend-europe-west-7d9f8c6b5d-x%04d", i), state[0], state[1], state[2])
	}
	out := explained(t, input, "hpa", "web")
	lines := strings.Split(strings.TrimSuffix(out, "\n"), "\n")
	if widest := len(slices.MaxFunc(lines, func(a, b string) int { return len(a) - len(b) })); len(lines) > 50 || widest > 100 {
		t.Errorf("%d lines of up to %d columns:\n%s", len(lines), widest, out)
	}
	if wide := explained(t, input, "hpa", "web", "-o", "wide"); !strings.Contains(wide, "x0069") {
		t.Errorf("-o wide leaves a pod out:\n%s", wide)
	}
}

func TestSecretsReachNoOutputAndNoFile(t *testing.T) {
	const secret = "hunter2"
	input := strings.Replace(hpaManifest, "namespace: shop}", `namespace: shop, annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter2}}`, 1) +
		`  metrics: [{type: External, external: {metric: {name: "s0-rabbitmq-amqp---guest-hunter2@broker", selector: {matchLabels: {api-token: hunter2}}}, target: {type: Value, value: 1}}}]
status:
  currentMetrics: [{type: ""}]
  conditions: [{type: ScalingActive, status: "False", reason: FailedGetExternalMetric, message: 'dial amqp://guest:hunter2@broker/?token=hunter2 password=hunter2 Bearer hunter2'}]
` + strings.ReplaceAll(busy, "{name: app, resources", "{name: app, image: hunter2, args: [hunter2], env: [{name: A, value: hunter2}], resources")
	saved := filepath.Join(t.TempDir(), "saved.yaml")
	for _, format := range []string{"", "wide", "markdown", "jira", "json", "yaml"} {
		out := explained(t, input, "hpa", "web", "-o", format, "--save", saved)
		if all := out + string(must(os.ReadFile(saved))); strings.Contains(all, secret) || !strings.Contains(out, "broker") {
			t.Errorf("-o %s:\n%s", format, all)
		}
	}
}

func TestRedactionKeepsEveryIncidentsAnswer(t *testing.T) {
	files := must(filepath.Glob("../test/scenarios/testdata/incidents/*.yaml"))
	if len(files) == 0 {
		t.Fatal("no incident files")
	}
	answer := func(r *report.Report) (parts []string) {
		for _, entry := range r.HPAs {
			parts = append(parts, fmt.Sprint(ptr.Deref(entry.ProposedReplicas, -1), ptr.Deref(entry.DesiredReplicas, -1)))
		}
		for _, entry := range render.Entries(r) {
			for _, finding := range entry.Findings {
				parts = append(parts, finding.ID+":"+string(finding.Severity))
			}
		}
		return parts
	}
	for _, file := range files {
		input, saved := string(must(os.ReadFile(file))), filepath.Join(t.TempDir(), "saved.yaml")
		for _, kind := range []string{"hpa", "vpa"} {
			want := answer(decoded(t, input, kind))
			direct := answer(decoded(t, input, kind, "--redact", "--save", saved))
			replay := string(must(os.ReadFile(saved)))
			if again := answer(decoded(t, replay, kind)); !slices.Equal(direct, want) || !slices.Equal(again, want) {
				t.Errorf("%s, %s: %v redacted and %v replayed, want %v", file, kind, direct, again, want)
			}
			if name := regexp.MustCompile(`\b(web|app|queue_depth|mesh-proxy|accelerated|` + strings.TrimSuffix(filepath.Base(file), ".yaml") + `)\b`).FindString(replay); name != "" {
				t.Errorf("%s, %s: the saved file still holds %q", file, kind, name)
			}
		}
	}
}
