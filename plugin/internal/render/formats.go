package render

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/untrusted"
)

// Entries lists the entries that the text leads with: a what-if's, where there is one.
func Entries(r *report.Report) []*report.Entry {
	var entries []*report.Entry
	for _, entry := range r.HPAs {
		entries = append(entries, &cmp.Or(entry.WhatIf, entry).Entry)
	}
	for _, entry := range r.VPAs {
		entries = append(entries, &cmp.Or(entry.WhatIf, entry).Entry)
	}
	return entries
}

// Headline is the title of a ticket about a report that is not empty.
func Headline(r *report.Report) string {
	entries := Entries(r)
	if r.Workload != nil {
		return r.Workload.Summary
	}
	worst := slices.MaxFunc(entries, func(a, b *report.Entry) int { return a.Severity.Rank() - b.Severity.Rank() })
	if len(entries) == 1 {
		return worst.Summary
	}
	return fmt.Sprintf("Of %d autoscalers, the worst: %s", len(entries), worst.Summary)
}

var (
	backticks = regexp.MustCompile("`+")
	// markup is what Markdown would act on, or GitHub turn into a mention or a link. An
	// underscore between letters is plain.
	markup = regexp.MustCompile("[\\\\`*\\[\\]<>&~#|@!$]|\\b_|_\\b|://")
)

// Markdown gives the headline as a heading, and the text in a fence that is longer than any run of backticks in it.
func Markdown(headline, text string) string {
	fence := "```"
	for _, run := range backticks.FindAllString(text, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	return "### " + markup.ReplaceAllString(untrusted.ASCII(headline), `\$0`) + "\n\n" + fence + "text\n" + text + fence + "\n"
}

var (
	noformat = regexp.MustCompile(`(?i)\{(noformat)`)
	// jiraMarkup is the braces, brackets and bars of macros, links and tables, the marks of
	// text effects where a word begins, and icons such as (x).
	jiraMarkup = regexp.MustCompile(`[{}\[\]|!\\*^~]|\B[-+?]\b|\b_|\([^ ]{1,3}\)`)
)

// Jira gives the headline as a heading, and the text in a block. Wiki markup has no way to
// escape within one, so a closing tag in the text is broken up with a space.
func Jira(headline, text string) string {
	heading := jiraMarkup.ReplaceAllStringFunc(untrusted.ASCII(headline), func(mark string) string {
		if strings.ContainsAny(mark[:1], `\{}`) {
			return fmt.Sprintf("&#%d;", mark[0])
		}
		return `\` + mark
	})
	return "h3. " + heading + "\n\n{noformat}\n" + noformat.ReplaceAllString(text, "{ $1") + "{noformat}\n"
}

// Result is what a command can answer with.
type Result interface {
	*report.Report | *report.MaxAllowed
}

// JSON encodes a result, on one line if compact.
func JSON[T Result](result T, compact bool) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	if encoder.SetEscapeHTML(false); !compact {
		encoder.SetIndent("", "  ")
	}
	err := encoder.Encode(result)
	return untrusted.Document(out.Bytes()), err
}

// YAML encodes a result with the fields of its JSON.
func YAML[T Result](result T) ([]byte, error) {
	encoded, err := JSON(result, true)
	if err != nil {
		return nil, err
	}
	return yaml.JSONToYAML(encoded)
}

// WatchLine is one change that a watch has seen.
func WatchLine(at time.Time, entry *report.Entry, colour bool) string {
	p := page{colour: colour}
	return at.UTC().Format(time.RFC3339) + " " + p.paint(untrusted.ASCII(entry.Summary), styleOf(entry.Severity)...) + "\n"
}
