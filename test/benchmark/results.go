package main

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"text/tabwriter"

	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

const mebibyte = 1 << 20

// comparison is one row of the results.
type comparison struct {
	work, baseline string
	used, base     usage
	limits         limits
}

// limits are what the project holds itself to at full size. Zero means none.
type limits struct {
	timeRatio, memoryRatio float64
	peakMiB                int64
}

// linear allows a tenfold input ten times the cost, and a little for noise.
var linear = limits{timeRatio: 11, memoryRatio: 11}

func (c comparison) timeRatio() float64 { return float64(c.used.Elapsed) / float64(c.base.Elapsed) }

func (c comparison) verdict() string {
	var checks []string
	check := func(limit, value float64, format string) {
		if limit == 0 {
			return
		}
		outcome := "met"
		if value > limit {
			outcome = "MISSED"
		}
		checks = append(checks, fmt.Sprintf(format+" %s", limit, outcome))
	}
	check(c.limits.timeRatio, c.timeRatio(), "%gx time")
	check(c.limits.memoryRatio, float64(c.used.PeakBytes)/float64(c.base.PeakBytes), "%gx memory")
	check(float64(c.limits.peakMiB), float64(c.used.PeakBytes)/mebibyte, "%g MiB")
	return strings.Join(checks, ", ")
}

func (u usage) cells() string {
	if u.PeakBytes == 0 {
		return fmt.Sprintf("%.2f s\t-", u.Elapsed.Seconds())
	}
	return fmt.Sprintf("%.2f s\t%d MiB", u.Elapsed.Seconds(), u.PeakBytes/mebibyte)
}

func (b *bench) print(out io.Writer) error {
	rows := []string{
		fmt.Sprintf("%s/%s, %d cores, Kubernetes %s, scale %g, median of %d runs\n",
			runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), testcluster.DefaultVersion, b.scale, b.runs),
		"WORK\tTIME\tPEAK RSS\tBASELINE\tTIME\tPEAK RSS\tRATIO\tAT MOST",
	}
	for _, c := range b.results {
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%s\t%.2f\t%s",
			c.work, c.used.cells(), c.baseline, c.base.cells(), c.timeRatio(), c.verdict()))
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if _, err := fmt.Fprintln(table, strings.Join(rows, "\n")); err != nil {
		return err
	}
	return table.Flush()
}
