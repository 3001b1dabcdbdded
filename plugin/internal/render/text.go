package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fatih/color"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// Options shape the text.
type Options struct {
	Colour bool
	// Wide unfolds every pod and container.
	Wide bool
	// List gives one line for each autoscaler.
	List bool
	// Ticket adds the stamp to a list, which is then read away from its terminal.
	Ticket bool
}

// screen is the most lines of one default report.
const screen = 50

// detail is how much of a report is shown. A long one sheds detail until it fits a screen.
type detail int

const (
	everything detail = iota
	usual
	fewerRows
	leadOnly
	bare
)

// printer writes one autoscaler's report.
type printer struct {
	*page
	detail detail
	source report.Source
	// story is set within a workload's report, and told holds the findings of its earlier parts.
	story *report.Workload
	told  []report.Finding
}

// Text formats a report for a terminal.
func Text(r *report.Report, options Options) string {
	p := &page{colour: options.Colour}
	if options.List {
		if list(p, r, options.Wide); options.Ticket {
			p.gap()
			p.text(0, stamp(r.Source, ""))
		}
		return p.String()
	}

	if story := r.Workload; story != nil {
		p.text(0, story.Summary, styleOf(story.Severity)...)
		if len(r.HPAs)+len(r.VPAs) == 0 {
			(&printer{page: p, source: r.Source}).alone(&story.Entry)
		}

	}
	var told []report.Finding
	fitted := func(write func(*printer)) {
		level := usual
		if options.Wide {
			level = everything
		}
		for ; ; level++ {
			one := &printer{page: &page{colour: options.Colour}, detail: level, source: r.Source, story: r.Workload, told: slices.Clone(told)}
			if write(one); level == everything || level == bare || len(one.lines) <= screen {
				p.gap()
				if p.lines = append(p.lines, one.lines...); r.Workload != nil {
					told = one.told
				}
				return
			}
		}
	}
	for _, entry := range r.HPAs {
		fitted(func(one *printer) { one.hpa(entry) })
	}
	for _, entry := range r.VPAs {
		fitted(func(one *printer) { one.vpa(entry) })
	}
	return p.String()
}

// alone writes the story of a workload that has no report of an autoscaler to follow it.
func (p *printer) alone(entry *report.Entry) {
	p.text(0, stamp(p.source, ""), color.Faint)
	p.findings(entry)
	p.caveats(entry)
}

// verdict writes the first lines. With a what-if, shown is its entry and today the real one.
func (p *printer) verdict(shown, today *report.Entry) {
	summary := shown.Summary
	if p.story != nil && len(p.told) == 0 && strings.Contains(p.story.Summary, shown.Cause) {
		// The lines above have said why.
		summary, _, _ = strings.Cut(strings.Replace(summary, ", but ", ": ", 1), ": ")
	}
	p.text(0, summary, styleOf(shown.Severity)...)
	if change := shown.Change; change != nil {
		_, now, _ := strings.Cut(today.Summary, today.Namespace+"/"+today.Name+" ")
		p.text(0, "Today it "+now)
		parting := "no step changes"
		if change.PartsAt != "" {
			parting = "the two first part at " + change.PartsAt
		}
		p.text(0, "What if "+strings.Join(change.Inputs, ", ")+": "+parting+".")
	}
	p.gap()
}

func stamp(source report.Source, more string) string {
	var parts []string
	add := func(prefix, value string) {
		if value != "" {
			parts = append(parts, prefix+value)
		}
	}
	add("context ", source.Context)
	add("Kubernetes ", strings.TrimPrefix(source.KubernetesVersion, "v"))
	if !source.Time.IsZero() {
		add("", source.Time.Format(time.RFC3339))
	}
	add("", more)
	add("autoscale-explain ", source.PluginVersion)
	return strings.Join(parts, ", ")
}

func (p *printer) timeline(moments []report.Moment) {
	most := map[detail]int{everything: len(moments), usual: 4, fewerRows: 2}[p.detail]
	if moments = moments[max(len(moments)-most, 0):]; len(moments) == 0 {
		return
	}
	p.gap()
	p.text(0, "Timeline (lossy: events merge and expire)", color.Bold)
	for _, moment := range moments {
		at := "  " + phrase.Clock(moment.Time, p.source.Time) + "  "
		p.hang(at, len(at), moment.What)
	}
}

// caveats writes what the answer rests on: notes, gaps, and the hidden settings by how they are known.
func (p *printer) caveats(entry *report.Entry) {
	p.gap()
	for _, note := range entry.Notes {
		p.text(0, phrase.Sentence(note))
	}
	if p.detail >= bare && len(entry.Gaps) > 2 {
		subjects := make([]string, len(entry.Gaps))
		for i, gap := range entry.Gaps {
			subjects[i] = gap.Subject
		}
		p.text(0, "Not read (-o wide says why): "+strings.Join(subjects, ", "), color.FgYellow)
	} else {
		for _, gap := range entry.Gaps {
			if p.text(0, "Not read: "+gap.Message, color.FgYellow); gap.Command != "" {
				p.text(2, "To capture it all from the cluster:")
				p.command(4, gap.Command)
			}
		}
	}
	var leads []string
	values := map[string][]string{}
	for _, setting := range entry.Settings {
		// The stamp shows a release that is known.
		if setting.Name == "Kubernetes" && setting.Basis != report.Assumed && strings.Contains(p.source.KubernetesVersion, setting.Value) {
			continue
		}
		lead := map[report.Basis]string{report.Observed: "Read from ", report.Given: "Given", report.Inferred: "Inferred from ", report.Assumed: "Assumed, since "}[setting.Basis] + setting.From
		if values[lead] == nil {
			leads = append(leads, lead)
		}
		values[lead] = append(values[lead], setting.Name+" "+setting.Value)
	}
	for _, lead := range leads {
		p.text(0, lead+": "+strings.Join(values[lead], ", "), color.Faint)
	}
	if last := len(p.lines) - 1; p.lines[last] == "" {
		p.lines = p.lines[:last]
	}
}

// folded names a group of pods by its first.
func folded(first string, count int) string {
	if count == 1 {
		return first
	}
	return fmt.Sprintf("%s and %d more", first, count-1)
}

func number(value *int32) string {
	if value == nil {
		return "-"
	}
	return strconv.Itoa(int(*value))
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
