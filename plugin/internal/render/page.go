// Package render formats reports: as text, for tickets and for programs. It never calculates.
package render

import (
	"fmt"
	"strings"

	"github.com/fatih/color"
	"github.com/mitchellh/go-wordwrap"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/untrusted"
)

// width is the most columns of a line of text.
const width = 100

// page collects lines of plain ASCII. Colour is added after wrapping, so that it never
// shifts a column, and it carries no meaning of its own.
type page struct {
	lines  []string
	colour bool
}

func (p *page) String() string { return strings.Join(p.lines, "\n") + "\n" }

// gap starts a new paragraph.
func (p *page) gap() {
	if n := len(p.lines); n > 0 && p.lines[n-1] != "" {
		p.lines = append(p.lines, "")
	}
}

// wrap breaks text at spaces, and within a word that is longer than a line.
func wrap(text string, room int) []string {
	var lines []string
	for line := range strings.SplitSeq(wordwrap.WrapString(text, uint(room)), "\n") {
		for ; len(line) > room; line = line[room:] {
			lines = append(lines, line[:room])
		}
		lines = append(lines, line)
	}
	return lines
}

// hang writes text after a lead, with later lines indented by so many columns.
func (p *page) hang(lead string, indent int, text string, style ...color.Attribute) {
	lead = untrusted.ASCII(lead)
	lines := wrap(untrusted.ASCII(text), width-max(len(lead), indent))
	for i, line := range lines {
		if i > 0 {
			lead = strings.Repeat(" ", indent)
		}
		p.lines = append(p.lines, p.paint(strings.TrimRight(lead+line, " "), style...))
	}
}

// text writes a paragraph at an indentation.
func (p *page) text(indent int, text string, style ...color.Attribute) {
	if len(text)+indent <= width {
		p.hang(strings.Repeat(" ", indent), indent, text, style...)
		return
	}
	p.hang(strings.Repeat(" ", indent), indent+2, text, style...)
}

// field writes a labelled line of arithmetic.
func (p *page) field(label, text string) { p.hang(fmt.Sprintf("  %-17s", label), 19, text) }

// command breaks a long command only in ways that a shell joins up again.
func (p *page) command(indent int, command string) {
	command = untrusted.ASCII(command)
	for margin := strings.Repeat(" ", indent); command != ""; {
		if len(margin)+len(command) <= width {
			p.lines = append(p.lines, p.paint(margin+command, color.FgCyan))
			return
		}
		room := width - len(margin) - 3
		line, next := command[:room], ""
		quoted := func(text string) bool { return strings.Count(strings.ReplaceAll(text, `"'"`, ""), "'")%2 == 1 }
		if space := strings.LastIndex(line, " "); space > 0 && !quoted(line[:space]) {
			line, next = line[:space+1], strings.Repeat(" ", indent+2)
		} else if quote := strings.LastIndex(command[:room+2], `'"'"'`); quote > 0 && quote > room-5 {
			line = line[:quote]
		}
		if command = command[len(line):]; quoted(line) {
			line, command = line+"'", "'"+command
		}
		p.lines, margin = append(p.lines, p.paint(margin+line+`\`, color.FgCyan)), next
	}
}

func (p *page) paint(text string, style ...color.Attribute) string {
	if !p.colour || len(style) == 0 {
		return text
	}
	painter := color.New(style...)
	painter.EnableColor()
	return painter.Sprint(text)
}

func styleOf(severity report.Severity) []color.Attribute {
	switch severity {
	case report.Error:
		return []color.Attribute{color.FgRed, color.Bold}
	case report.Warning:
		return []color.Attribute{color.FgYellow, color.Bold}
	}
	return []color.Attribute{color.Bold}
}
