package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/intake"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/subject"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/untrusted"
)

// Query says what to read.
type Query struct {
	subject.Selection
	// Edits are what-if manifests, whose targets and metrics are read too.
	Edits *snapshot.Snapshot
	Given snapshot.Settings
	// Brief leaves out what a one-line summary does not need.
	Brief bool
	// Nodes asks for the nodes even if there is no VPA.
	Nodes bool
	// Progress is told of each page's objects. It may be nil, and is called concurrently.
	Progress func(objects int)
}

// reader follows a query from its autoscalers to all that they depend on. For one HPA that
// is three round trips: the HPAs, the target, then pods and metrics.
type reader struct {
	*session
	Query
	// hpas and vpas return all of the query's scope as the server has them: a request needs
	// a metric's real name, where the snapshot may have a masked one.
	hpas func() ([]*autoscalingv2.HorizontalPodAutoscaler, *snapshot.Gap)
	vpas func() ([]*snapshot.VPA, *snapshot.Gap)
}

// Read takes a snapshot. It fails only if the autoscalers that are asked for cannot be read.
func (c *Client) Read(ctx context.Context, q Query) (*snapshot.Snapshot, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r := &reader{session: c.newSession(ctx, q.Progress), Query: q}
	r.hpas = sync.OnceValues(func() ([]*autoscalingv2.HorizontalPodAutoscaler, *snapshot.Gap) {
		return autoscalers[*autoscalingv2.HorizontalPodAutoscaler](r, kinds.HPA, q.HPAs)
	})
	r.vpas = sync.OnceValues(func() ([]*snapshot.VPA, *snapshot.Gap) { return autoscalers[*snapshot.VPA](r, kinds.VPA, q.VPAs) })
	r.spawn(r.version)
	r.spawn(func() { r.vpas() })
	r.spawn(func() { r.hpas() })
	if q.HPAs {
		r.spawn(r.controllerManager)
	}
	if len(q.Names) == 1 {
		r.spawn(func() { r.eventsOf(q.Namespace, q.Names[0]) })
	}
	if err := r.reachable(); err != nil {
		cancel()
		r.tasks.Wait()
		return nil, err
	}
	now := c.now()
	r.spawn(r.followHPAs)
	r.spawn(r.followVPAs)
	if q.Workload != "" {
		r.spawn(r.followWorkload)
	}
	if q.Nodes {
		r.spawn(r.nodes)
	}
	r.tasks.Wait()
	if failure := r.panicked.Load(); failure != nil {
		return nil, fmt.Errorf("internal error while reading the cluster: %s", *failure)
	}
	result := r.collector.Snapshot()
	result.Now = now
	return result, ctx.Err()
}

// autoscalers lists a kind in the query's scope. Without the right to, it gets those
// that are named, or goes through the namespaces.
func autoscalers[T metav1.Object](r *reader, kind kinds.Kind, asked bool) ([]T, *snapshot.Gap) {
	var mu sync.Mutex
	found := map[types.NamespacedName]T{}
	list := read{kind: kind, namespace: r.Namespace, essential: asked, into: func(object metav1.Object) {
		r.collector.Add(object)
		mu.Lock()
		defer mu.Unlock()
		found[types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}] = object.(T)
	}}
	gap := r.try(list)
	if gap != nil && gap.Cause == snapshot.Forbidden && r.Namespace == "" {
		var namespaces []string
		if r.try(read{kind: kinds.Namespace, purpose: kind.Name, into: func(o metav1.Object) { namespaces = append(namespaces, o.GetName()) }}) == nil {
			if r.needIn(namespaces, list); len(found) > 0 {
				return slices.Collect(maps.Values(found)), nil
			}
		}
	}
	if !r.record(gap) && gap.Cause == snapshot.Forbidden && asked && len(r.Names) > 0 {
		gap = nil
		for _, list.name = range r.Names {
			if failed := r.try(list); failed != nil && failed.Cause != snapshot.NotFound {
				gap = failed
			}
		}
	}
	return slices.Collect(maps.Values(found)), gap
}

// reachable waits for the autoscalers that are asked for, and words the failure to read them.
func (r *reader) reachable() error {
	var gap *snapshot.Gap
	if r.HPAs {
		_, gap = r.hpas()
	}
	// A workload's story can do with either kind, and node sizes with neither.
	if partial := gap != nil && gap.Cause == snapshot.Forbidden; r.VPAs && (!r.HPAs || partial) {
		_, other := r.vpas()
		if gap = cmp.Or(gap, other); other == nil || r.Nodes && (other.Cause == snapshot.NotServed || other.Cause == snapshot.Forbidden) {
			gap = nil
		}
	}
	if err := r.ctx.Err(); err != nil || gap == nil {
		return err
	}
	switch gap.Cause {
	case snapshot.Forbidden:
		if gap.Namespace == "" {
			return fmt.Errorf("forbidden to list %s in all namespaces; name one with -n, or ask for that right", gap.Resource)
		}
		return fmt.Errorf("forbidden to read %s in namespace %s; ask for get and list on them", gap.Resource, gap.Namespace)
	case snapshot.NotServed:
		if gap.Kind == kinds.VPA.Name {
			return errors.New("this cluster has no VerticalPodAutoscaler CRD (autoscaling.k8s.io/v1): the VPA is not installed")
		}
		return errors.New("this server does not serve autoscaling/v2, which needs Kubernetes 1.23 or newer; check the context")
	case snapshot.TimedOut:
		return errors.New("the API server did not answer in time; check the connection, or raise --request-timeout")
	}
	return fmt.Errorf("cannot read from the API server: %s; check the context and the connection, or explain a dump with -f", gap.Message)
}

func (r *reader) version() {
	var info struct{ GitVersion string }
	if body, err := r.fetch(request{path: "/version"}); err != nil || json.Unmarshal(body, &info) != nil {
		// The report says that the release is assumed.
		return
	}
	r.collector.Note(func(record *snapshot.Record) { record.ServerVersion = untrusted.Printable(info.GitVersion) })
}

// controllerManager looks for its mirror pod. Without it the report says that the flags are assumed.
func (r *reader) controllerManager() {
	r.try(read{kind: kinds.Pod, namespace: metav1.NamespaceSystem, labels: intake.ControllerManagerSelector, purpose: "flags", into: r.collector.AddComponent})
}

func (r *reader) eventsOf(namespace, name string) {
	r.need(read{kind: kinds.Event, namespace: namespace, fields: "involvedObject.name=" + name})
}

func (r *reader) followWorkload() {
	r.spawn(func() { r.need(read{kind: kinds.ScaledObject, namespace: r.Namespace}) })
	kind, known := r.Known()
	// If it is not there, the list holds the names that may have been meant.
	if known && r.try(read{kind: kind, namespace: r.Namespace, name: r.Workload, essential: true}) != nil {
		r.try(read{kind: kind, namespace: r.Namespace})
	}
}

// ListNames lists the names of a kind, for completion.
func (c *Client) ListNames(ctx context.Context, kind kinds.Kind, namespace string) []string {
	var names []string
	s := c.newSession(ctx, nil)
	s.try(read{kind: kind, namespace: namespace, into: func(object metav1.Object) { names = append(names, object.GetName()) }})
	return names
}
