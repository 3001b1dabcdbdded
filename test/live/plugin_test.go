package live

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

// hangGuard ends a run that would never end. It says nothing about speed.
const hangGuard = 90 * time.Second

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func guarded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), hangGuard)
	t.Cleanup(cancel)
	return ctx
}

// run runs the plugin through kubectl. The line is split at spaces, and paths go in more.
func run(t *testing.T, user testcluster.User, line string, more ...string) testcluster.Result {
	t.Helper()
	result, err := user.Explain(guarded(t), append(strings.Fields(line), more...)...)
	must(t, err)
	return result
}

// output returns what a run prints that succeeds and has nothing to say on standard error.
func output(t *testing.T, user testcluster.User, line string, more ...string) string {
	t.Helper()
	result := run(t, user, line, more...)
	if result.ExitCode != 0 || result.Stderr != "" {
		t.Fatalf("%s %s: exit status %d, and on standard error:\n%s", line, strings.Join(more, " "), result.ExitCode, result.Stderr)
	}
	return result.Stdout
}

// refusal returns the one line with which a run fails.
func refusal(t *testing.T, user testcluster.User, line string, more ...string) string {
	t.Helper()
	result := run(t, user, line, more...)
	if result.ExitCode != 1 || result.Stdout != "" || strings.Count(result.Stderr, "\n") != 1 {
		t.Fatalf("%s: want exit status 1 and one line on standard error, got %+v", line, result)
	}
	return result.Stderr
}

func decode[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	must(t, json.Unmarshal([]byte(text), &value))
	return value
}

func explain(t *testing.T, user testcluster.User, line string, more ...string) report.Report {
	t.Helper()
	return decode[report.Report](t, output(t, user, line, append(more, "--output=json")...))
}

func explainHPA(t *testing.T, user testcluster.User, line string, more ...string) *report.HPA {
	t.Helper()
	return only(t, explain(t, user, "hpa "+line, more...).HPAs)
}

func explainVPA(t *testing.T, user testcluster.User, line string, more ...string) *report.VPA {
	t.Helper()
	return only(t, explain(t, user, "vpa "+line, more...).VPAs)
}

func only[T any](t *testing.T, items []T) T {
	t.Helper()
	if len(items) != 1 {
		t.Fatalf("want exactly one, got %+v", items)
	}
	return items[0]
}

func same[T any](t *testing.T, what string, want, got T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t *testing.T, text string, fragments ...string) {
	t.Helper()
	for _, fragment := range fragments {
		if !strings.Contains(text, fragment) {
			t.Errorf("want %q in:\n%s", fragment, text)
		}
	}
}

func lacks(t *testing.T, what, text string, fragments ...string) {
	t.Helper()
	for line := range strings.Lines(text) {
		if at := slices.IndexFunc(fragments, func(fragment string) bool { return strings.Contains(line, fragment) }); at >= 0 {
			t.Errorf("%s shows %q: %s", what, fragments[at], strings.TrimSpace(line))
		}
	}
}

var clockWords = regexp.MustCompile(`\b(?:\d+[dhms])+\b|\d\d:\d\d(?::\d\d)?`)

// clockAside compares reports that were made at different moments.
var clockAside = cmp.Options{
	cmp.FilterPath(func(path cmp.Path) bool {
		return slices.Contains([]string{".Source", ".SampleAgeSeconds", ".Until"}, path.Last().String())
	}, cmp.Ignore()),
	cmp.FilterPath(func(path cmp.Path) bool {
		return slices.Contains([]string{".Summary", ".Cause", ".Message"}, path.Last().String())
	}, cmp.Comparer(func(a, b string) bool {
		return clockWords.ReplaceAllStringFunc(a, unlessMilli) == clockWords.ReplaceAllStringFunc(b, unlessMilli)
	})),
}

// unlessMilli drops an age or a time of day, but keeps an amount of CPU such as 500m.
func unlessMilli(word string) string {
	if len(word) > len("99m") && strings.TrimLeft(word, "0123456789") == "m" {
		return word
	}
	return ""
}

// null stands for a count that the report does not give.
const null = -1

// counts are the replicas now, asked for and set.
type counts struct{ Current, Proposed, Desired int32 }

func countsOf(entry *report.HPA) counts {
	return counts{ptr.Deref(entry.CurrentReplicas, null), ptr.Deref(entry.ProposedReplicas, null), ptr.Deref(entry.DesiredReplicas, null)}
}

func findingsOf(entry report.Entry) []string {
	var found []string
	for _, finding := range entry.Findings {
		found = append(found, string(finding.Severity)+" "+finding.ID)
	}
	return found
}

// gapsOf joins the messages of the gaps with this cause, and fails on a gap with another.
func gapsOf(t *testing.T, entry report.Entry, cause string) string {
	t.Helper()
	var messages []string
	for _, gap := range entry.Gaps {
		if messages = append(messages, gap.Message); gap.Cause != cause {
			t.Errorf("want only gaps that are %s, got %+v", cause, gap)
		}
	}
	return strings.Join(messages, "\n")
}

// editedKubeconfig writes a changed copy of a user's kubeconfig, and returns the flag that selects it.
func editedKubeconfig(t *testing.T, user testcluster.User, edit func(*clientcmdapi.Config)) string {
	t.Helper()
	config, err := clientcmd.LoadFromFile(user.Kubeconfig)
	must(t, err)
	edit(config)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, clientcmd.WriteToFile(*config, path))
	return "--kubeconfig=" + path
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}
