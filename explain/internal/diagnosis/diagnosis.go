// Package diagnosis puts the causes that hold in order, the deciding one first.
package diagnosis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/catalog"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// Cause is a finding, with what is needed to rank it and to lead a report with it.
type Cause struct {
	report.Finding
	// Headline completes the verdict. It has no full stop.
	Headline string
	// Aside marks a cause that does not explain the autoscaler's action but spoils it.
	Aside bool
	// Clause is for a note that the calm verdict would mislead without. It is added to that.
	Clause string
	// State replaces the action in the verdict: "capped" gives "is capped".
	State string
	// Effect is how much the outcome changes without it, in the autoscaler's own unit.
	Effect float64
}

// New starts a cause whose message says no more than its headline.
func New(id catalog.ID, severity report.Severity, headline string) Cause {
	return Cause{Finding: report.Finding{ID: string(id), Severity: severity, Message: phrase.Sentence(headline)}, Headline: headline}
}

// Explain appends a sentence to the message.
func (c *Cause) Explain(sentence string) { c.Message += " " + phrase.Sentence(sentence) }

// Calling keeps a headline from repeating the name that its verdict starts with.
func (c Cause) Calling(subject, instead string) Cause {
	c.Headline = strings.Replace(c.Headline, subject+" ", instead+" ", 1)
	return c
}

// Conclude fills in an entry's findings, severity and verdict. The calm cause stands
// when nothing is worse than a note.
func Conclude(entry *report.Entry, subject, action, calm string, causes []Cause) {
	slices.SortStableFunc(causes, func(a, b Cause) int {
		return cmp.Or(cmp.Compare(b.Severity.Rank(), a.Severity.Rank()), cmp.Compare(b.Effect, a.Effect))
	})
	entry.Findings = make([]report.Finding, len(causes))
	for i, cause := range causes {
		entry.Findings[i] = cause.Finding
		entry.Findings[i].Advice = phrase.Sentence(cause.Advice)
	}
	entry.Severity, entry.Cause = report.OK, calm
	if at := slices.IndexFunc(causes, func(c Cause) bool { return c.Clause != "" }); at >= 0 {
		entry.Cause += "; " + causes[at].Clause
	}
	joint := ": "
	if len(causes) > 0 && causes[0].Severity != report.Note {
		entry.Severity, entry.Cause = causes[0].Severity, causes[0].Headline
		if causes[0].Aside {
			joint = ", but "
		}
		if state := causes[0].State; state != "" && strings.HasPrefix(action, "would ") {
			action = "would be " + state
		} else if state != "" {
			action = "is " + state
		}
	}
	entry.Summary = phrase.Sentence(strings.TrimSpace(fmt.Sprintf("%s %s/%s %s", subject, entry.Namespace, entry.Name, action)) + joint + entry.Cause)
}

// LeadWithNews rewords the verdict of a what-if that would only repeat today's cause, so
// that it names one which the change brings.
func LeadWithNews(entry, today *report.Entry, subject, action string, causes []Cause) {
	at := slices.IndexFunc(causes, func(c Cause) bool {
		return !slices.ContainsFunc(today.Findings, func(f report.Finding) bool { return f.ID == c.ID })
	})
	if entry.Cause != today.Cause || at < 0 {
		return
	}
	news, worded := causes[at], *entry
	news.Severity = report.Warning
	Conclude(&worded, subject, action, "", []Cause{news})
	entry.Summary, entry.Cause = worded.Summary, worded.Cause
}

// WarningIf gives a warning for a cause that changes something, and else a note.
func WarningIf(matters bool) report.Severity {
	if matters {
		return report.Warning
	}
	return report.Note
}
