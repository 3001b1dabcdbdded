package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/metricapi"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/intake"
)

// session is one reading of the cluster. Reads run side by side, each is made once however
// many ask for it, and a failed one becomes a gap.
type session struct {
	*Client
	ctx       context.Context
	collector *intake.Collector
	progress  func(objects int)

	tasks              sync.WaitGroup
	slots, metricSlots chan struct{}
	reads              sync.Map
	stalled            atomic.Bool
	stalledBackends    sync.Map
	panicked           atomic.Pointer[string]
}

func (c *Client) newSession(ctx context.Context, progress func(int)) *session {
	return &session{
		Client: c, ctx: ctx, collector: intake.NewCollector(), progress: progress,
		slots: make(chan struct{}, mostRequests), metricSlots: make(chan struct{}, mostMetricRequests),
	}
}

// spawn runs a task alongside, and returns a function that waits for it.
func (s *session) spawn(task func()) (wait func()) {
	done := make(chan struct{})
	s.tasks.Go(func() {
		defer close(done)
		defer func() {
			// Only the goroutine that panics can recover.
			if failure := recover(); failure != nil {
				s.panicked.Store(new(fmt.Sprint(failure)))
			}
		}()
		task()
	})
	return func() { <-done }
}

// together runs tasks side by side and waits for them.
func (s *session) together(tasks ...func()) {
	waits := make([]func(), len(tasks))
	for i, task := range tasks {
		waits[i] = s.spawn(task)
	}
	for _, wait := range waits {
		wait()
	}
}

func once[T any](s *session, key string, read func() T) T {
	first, _ := s.reads.LoadOrStore(key, sync.OnceValue(read))
	return first.(func() T)()
}

// fetch makes one request within the bounds on concurrency and time.
func (s *session) fetch(r request) ([]byte, error) {
	slots := s.slots
	for _, metrics := range []string{metricapi.ResourceGroup, metricapi.CustomGroup, metricapi.ExternalGroup} {
		if strings.HasPrefix(r.path, "/apis/"+metrics+"/") {
			slots, r.backend = s.metricSlots, metrics
		}
	}
	slots <- struct{}{}
	defer func() { <-slots }()
	// A fleet has a request for each metric or namespace, and they would all wait in turn.
	if _, dead := s.stalledBackends.Load(r.backend); dead && !r.essential {
		return nil, context.DeadlineExceeded
	}
	timeout := sideTimeout
	if r.essential {
		timeout = essentialTimeout
	} else if s.stalled.Load() {
		timeout = afterStallTimeout
	}
	body, err := s.get(s.ctx, r, timeout)
	if errors.Is(err, context.DeadlineExceeded) && !r.essential {
		if s.stalled.Store(true); r.backend != "" {
			s.stalledBackends.Store(r.backend, true)
		}
	}
	return body, err
}

// read is a list of a kind, or one object of it.
type read struct {
	kind            kinds.Kind
	namespace, name string
	labels, fields  string
	essential       bool
	// purpose tells apart reads whose objects go elsewhere than into the snapshot.
	purpose string
	into    func(metav1.Object)
}

func (r read) path() string {
	root := "/apis/" + r.kind.APIVersion()
	if r.kind.Group == "" {
		root = "/api/" + r.kind.Version
	}
	if r.namespace != "" {
		root += "/namespaces/" + r.namespace
	}
	return path.Join(root, r.kind.Plural, r.name)
}

// backend is the same for reads that differ only in their namespace, name or selector.
func (r read) backend() string { return r.kind.Resource() + " " + r.purpose }

// try makes a read and returns its gap, without recording it.
func (s *session) try(r read) *snapshot.Gap {
	if r.into == nil {
		r.into = s.collector.Add
	}
	return once(s, strings.Join([]string{r.purpose, r.path(), r.labels, r.fields}, "?"), func() *snapshot.Gap {
		if r.name == "" {
			return s.gap(r, s.list(r))
		}
		body, err := s.fetch(request{path: r.path(), essential: r.essential, backend: r.backend()})
		if err == nil {
			s.decodeJSON(r, body)
		}
		return s.gap(r, err)
	})
}

// need makes a read and records its gap. It reports whether the read worked.
func (s *session) need(r read) bool { return s.record(s.try(r)) }

func (s *session) record(gap *snapshot.Gap) bool {
	if gap != nil {
		s.collector.AddGap(*gap)
	}
	return gap == nil
}

// needIn lists a kind for several namespaces with one request, and with one each only if
// rights demand it.
func (s *session) needIn(namespaces []string, r read) {
	if len(namespaces) > 1 {
		if gap := s.try(r); gap == nil || gap.Cause != snapshot.Forbidden {
			s.record(gap)
			return
		}
	}
	var each []func()
	for _, namespace := range namespaces {
		r := r
		r.namespace = namespace
		each = append(each, func() { s.need(r) })
	}
	s.together(each...)
}

func (s *session) gap(r read, err error) *snapshot.Gap {
	if err == nil {
		return nil
	}
	cause, message := s.classify(err)
	if cause == snapshot.NotFound && r.name == "" {
		cause = snapshot.NotServed
	}
	return &snapshot.Gap{Kind: r.kind.Name, Resource: r.kind.Resource(), Namespace: r.namespace, Name: r.name, Cause: cause, Message: message}
}

// list pages through a kind. Each page is decoded while the next is on its way, and only
// its trimmed objects are kept, so the pager itself is handed empty pages.
func (s *session) list(r read) error {
	decoded := func() {}
	defer func() { decoded() }()
	var firstPage time.Time
	// Two buffers take turns: one is decoded while the other fills.
	var filling, decoding []byte
	pages := pager.New(func(_ context.Context, options metav1.ListOptions) (runtime.Object, error) {
		if !r.essential && s.timeout == 0 && !firstPage.IsZero() && time.Since(firstPage) > sideTimeout {
			return nil, context.DeadlineExceeded
		}
		query := url.Values{}
		for key, value := range map[string]string{"labelSelector": r.labels, "fieldSelector": r.fields, "continue": options.Continue} {
			if value != "" {
				query.Set(key, value)
			}
		}
		if options.Limit > 0 {
			query.Set("limit", strconv.FormatInt(options.Limit, 10))
		}
		_, protobuf := wireKinds[r.kind]
		body, err := s.fetch(request{path: r.path(), query: query, protobuf: protobuf, essential: r.essential, backend: r.backend(), buffer: filling})
		if err != nil {
			return nil, err
		}
		if firstPage.IsZero() {
			firstPage = time.Now()
		}
		page, err := splitPage(body)
		if err != nil {
			return nil, malformedError{err}
		}
		decoded()
		filling, decoding = decoding, body
		decoded = s.spawn(func() { s.decodePage(r, page) })
		return &metav1.List{ListMeta: metav1.ListMeta{Continue: page.next}}, nil
	})
	_, _, err := pages.List(s.ctx, metav1.ListOptions{})
	return err
}

func (s *session) decodePage(r read, page page) {
	var scratch []byte
	for _, item := range page.items {
		if !page.protobuf {
			s.decodeJSON(r, item)
			continue
		}
		object, err := decodeWire(r.kind, item, &scratch)
		s.deliver(r, object, err, object.GetNamespace(), object.GetName())
	}
	if s.progress != nil {
		s.progress(len(page.items))
	}
}

func (s *session) decodeJSON(r read, raw []byte) {
	object, err := intake.Decode(r.kind.TypeMeta(), raw)
	var named struct {
		Metadata struct{ Namespace, Name string }
	}
	if err != nil {
		_ = json.Unmarshal(raw, &named) // Whatever of the name can be read will do.
	}
	s.deliver(r, object, err, named.Metadata.Namespace, named.Metadata.Name)
}

// deliver turns a broken object into a gap of its own, which spoils no other.
func (s *session) deliver(r read, object metav1.Object, err error, namespace, name string) {
	if err != nil {
		s.collector.AddGap(snapshot.Gap{Kind: r.kind.Name, Namespace: cmp.Or(namespace, r.namespace), Name: cmp.Or(name, r.name, "(unnamed)"), Cause: snapshot.Malformed, Message: err.Error()})
	} else if object != nil {
		r.into(object)
	}
}
