package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/untrusted"
)

// table is rows under a header. The last column takes the room that is left.
type table struct {
	header []string
	// right marks the columns of numbers.
	right map[int]bool
	rows  [][]string
	// styles, if set, go with the rows.
	styles [][]color.Attribute
	// oneLine cuts the last column short where it would wrap, and unbounded lets it run on.
	oneLine, unbounded bool
}

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

func (p *page) table(indent int, t table) {
	rows := append([][]string{t.header}, t.rows...)
	last := len(t.header) - 1
	widths := make([]int, last)
	for _, row := range rows {
		for i := range row {
			if row[i] = untrusted.ASCII(row[i]); i < last {
				widths[i] = max(widths[i], len(row[i]))
			}
		}
	}
	// Long names give way, so that the last column keeps room for some words.
	const leastForLast = 24
	used := func() (sum int) {
		for _, w := range widths {
			sum += w + 2
		}
		return sum + indent
	}
	for !t.unbounded && used() > width-leastForLast {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	for r, row := range rows {
		lead := strings.Repeat(" ", indent)
		for i, w := range widths {
			if cell := shorten(row[i], w); t.right[i] {
				lead += fmt.Sprintf("%*s  ", w, cell)
			} else {
				lead += fmt.Sprintf("%-*s  ", w, cell)
			}
		}
		var style []color.Attribute
		if r > 0 && t.styles != nil {
			style = t.styles[r-1]
		}
		switch room := width - len(lead); {
		case t.unbounded:
			p.lines = append(p.lines, p.paint(strings.TrimRight(lead+row[last], " "), style...))
		case t.oneLine && len(row[last]) > room:
			p.hang(lead, len(lead), row[last][:room-3]+"...", style...)
		default:
			p.hang(lead, len(lead), row[last], style...)
		}
	}
}

// shorten cuts the middle out of a name: pods differ at the end.
func shorten(text string, most int) string {
	if len(text) <= most {
		return text
	}
	head := max(most-3, 0) / 3
	return text[:head] + "..." + text[len(text)-max(most-3-head, 0):]
}
