// Package docs_test keeps the manual true: the generated pages match their sources, every
// report that is shown is real output, and reports obey the JSON Schema.
//
// After a change, rewrite them with: go test ./docs -update
package docs_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/catalog"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin"
)

var update = flag.Bool("update", false, "rewrite the generated pages and the reports that the manual shows")

func TestMain(m *testing.M) {
	// The manual's commands run from the root of a checkout.
	if err := os.Chdir(".."); err != nil {
		panic(err)
	}
	m.Run()
}

func output(t *testing.T, args ...string) string {
	t.Helper()
	streams, _, out, errOut := genericiooptions.NewTestIOStreams()
	if status := plugin.Run(t.Context(), append([]string{"kubectl-autoscale_explain"}, args...), streams, "devel"); status != 0 {
		t.Fatalf("%v: exit status %d: %s", args, status, errOut)
	}
	return out.String()
}

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func keepCurrent(t *testing.T, name, want string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(name, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if read(t, name) != want {
		t.Errorf("%s is out of date; run: go test ./docs -update", name)
	}
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	names, err := filepath.Glob(pattern)
	if err != nil || len(names) == 0 {
		t.Fatalf("nothing matches %s (%v)", pattern, err)
	}
	return names
}

// shown matches a console block: a command, and what it prints.
var shown = regexp.MustCompile("(?ms)^```console\n(\\$ kubectl autoscale-explain ([^\n]*)\n).*?^```\n")

func TestShownReportsAreRealOutput(t *testing.T) {
	blocks := 0
	for _, name := range append(glob(t, "docs/*.md"), "README.md") {
		keepCurrent(t, name, shown.ReplaceAllStringFunc(read(t, name), func(block string) string {
			blocks++
			match := shown.FindStringSubmatch(block)
			return "```console\n" + match[1] + output(t, strings.Fields(strings.ReplaceAll(match[2], "'", ""))...) + "```\n"
		}))
	}
	if blocks == 0 {
		t.Error("the manual shows no report")
	}
}

func TestTheReadmesCommandGivesItsReport(t *testing.T) {
	readme := read(t, "README.md")
	command := regexp.MustCompile(`(?m)^go run \./cmd/\S+ (.*)$`).FindStringSubmatch(readme)
	if command == nil || !strings.Contains(readme, output(t, strings.Fields(command[1])...)) {
		t.Errorf("the README does not show what %q prints", command)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, name := range append(glob(t, "docs/*.md"), "README.md") {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]+)[#)]`).FindAllStringSubmatch(read(t, name), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(name), link[1])); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestFindingsPage(t *testing.T) {
	page := `# Findings

<!-- Generated from internal/catalog by: go test ./docs -update -->

A finding is one cause that holds, under an id that never changes. The deciding one comes first: the
most severe, and among those the one whose removal changes the outcome most. ` + "`findings ID`" + ` prints
the same help in a terminal.

Severity follows the effect, not the id:

| Severity | The cause |
|---|---|
| note | changes nothing today |
| warning | holds the workload away from what its load asks for, or is about to |
| error | stops autoscaling or the creation of pods |
`
	for _, section := range catalog.Sections {
		page += "\n## " + section.Title + "\n"
		for _, entry := range section.Entries {
			page += fmt.Sprintf("\n### %s\n\nHolds when %s. %s\n\n**What to do:** %s\n", entry.ID, entry.Holds, entry.Background, entry.Remedy)
		}
	}
	keepCurrent(t, "docs/findings.md", page)
}

func TestCommandReference(t *testing.T) {
	page := `# Commands

<!-- Generated from the commands' help by: go test ./docs -update -->

Standard output carries only the report. The exit status is the same in every format:

| Status | Meaning |
|---|---|
| 0 | a report was produced |
| 1 | none was, or --save failed; standard error has one line that says why |
| 2 | a report was produced, and it meets --fail-on (with a what-if: the what-if's answer does) |

Kinds can be written as in kubectl: ` + "`hpa/web`, `hpas web`, `horizontalpodautoscalers web`" + `.
`
	help := output(t, "--help")
	page += "\n```text\n" + help + "```\n"
	_, commands, _ := strings.Cut(help, "Commands:\n")
	commands, _, _ = strings.Cut(commands, "\n\n")
	for line := range strings.Lines(commands) {
		// The connection flags are kubectl's, and their defaults depend on the machine.
		if name := strings.Fields(line)[0]; name != "options" {
			page += "\n## " + name + "\n\n```text\n" + output(t, name, "--help") + "```\n"
		}
	}
	keepCurrent(t, "docs/commands.md", page)
}
