package plugin

import (
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/cli-runtime/pkg/printers"

	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// progress shows on a terminal that a read of over a second is under way.
type progress struct {
	objects atomic.Int64
	stop    func()
}

func startProgress(out io.Writer) *progress {
	p := &progress{stop: func() {}}
	if !printers.IsTerminal(out) {
		return p
	}
	stopped, done := make(chan struct{}), make(chan struct{})
	p.stop = func() {
		close(stopped)
		<-done
	}
	go func() {
		defer close(done)
		started, shown := time.Now(), ""
		for wait := time.Second; ; wait = time.Second / 4 {
			select {
			case <-time.After(wait):
				shown = fmt.Sprintf("reading: %ds", time.Since(started)/time.Second)
				if count := p.objects.Load(); count > 0 {
					shown += ", " + phrase.Count(count, "object")
				}
				_, _ = fmt.Fprint(out, "\r"+shown)
			case <-stopped:
				if shown != "" {
					_, _ = fmt.Fprint(out, "\r"+strings.Repeat(" ", len(shown))+"\r")
				}
				return
			}
		}
	}()
	return p
}

func (p *progress) add(objects int) { p.objects.Add(int64(objects)) }
