package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/catalog"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

func (p *printer) findings(entry *report.Entry) {
	p.gap()
	var folded []string
	for i, finding := range entry.Findings {
		title := string(finding.Severity) + " " + finding.ID
		switch {
		case slices.ContainsFunc(p.told, func(earlier report.Finding) bool { return earlier.Message == finding.Message }):
			p.text(0, title+": as above", styleOf(finding.Severity)...)
		case i > 0 && (p.detail >= bare || p.detail >= leadOnly && finding.Severity == report.Note):
			folded = append(folded, finding.ID)
		case finding.Severity == report.Note && p.detail != everything:
			p.text(0, title+": "+finding.Message)
		case i > 0 && p.detail >= leadOnly:
			p.text(0, title+": "+finding.Message, styleOf(finding.Severity)...)
		default:
			p.text(0, title, styleOf(finding.Severity)...)
			message := finding.Message
			if i == 0 && finding.Severity != report.Note {
				message = beyond(entry.Cause, message)
			}
			for _, text := range []string{message, finding.Advice} {
				if text != "" {
					p.hang("  ", 2, text)
				}
			}
			if finding.Command != "" {
				p.command(4, finding.Command)
			}
		}
	}
	if p.told = append(p.told, entry.Findings...); len(folded) > 0 {
		p.text(0, "also (-o wide): "+strings.Join(folded, ", "))
	}
}

// beyond drops the sentences with which a message repeats the verdict, be it under a shorter name.
func beyond(cause, message string) string {
	for _, sentence := range strings.SplitAfter(phrase.Sentence(cause), ". ") {
		first, rest, _ := strings.Cut(message, ". ")
		sentence, first = strings.TrimRight(sentence, ". "), strings.TrimRight(first, ".")
		if !strings.HasPrefix(sentence, first) && !strings.HasSuffix(first, sentence[len(sentence)*4/5:]) {
			break
		}
		message = rest
	}
	return message
}

// Findings lists every finding on a line.
func Findings() string {
	p, t := &page{}, table{header: []string{"ID", "HOLDS WHEN"}, oneLine: true}
	for _, entry := range catalog.All() {
		t.add(string(entry.ID), entry.Holds)
	}
	p.table(0, t)
	return p.String()
}

// Finding is the long help of one.
func Finding(entry catalog.Entry) string {
	p := &page{}
	for _, paragraph := range []string{fmt.Sprintf("%s holds when %s.", entry.ID, entry.Holds), entry.Background, "What to do: " + entry.Remedy} {
		p.gap()
		p.hang("", 0, paragraph)
	}
	return p.String()
}
