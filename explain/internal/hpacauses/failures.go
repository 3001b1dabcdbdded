package hpacauses

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/diagnosis"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/hpa"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/release"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/catalog"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/metricapi"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

func (e *examiner) metricUnavailable() {
	for i := range e.pass.Metrics {
		metric := &e.pass.Metrics[i]
		failure := metric.Failure
		if failure == nil || failure.Layer == report.Unreadable || failure.Layer == report.MissingRequest || e.toldByPods(metric) {
			continue
		}
		cause := diagnosis.New(catalog.MetricUnavailable, e.failureSeverity(), fmt.Sprintf("metric %s fails: %s", Label(metric), failure.Message))
		switch e.pass.Route {
		case report.Vetoed:
			cause.Explain(fmt.Sprintf("Without it: %d", *e.deciding().ProposedReplicas))
			cause.Headline, cause.ReplicasWithout = strings.TrimSuffix(cause.Message, "."), e.deciding().ProposedReplicas
		case report.ByMetrics:
			cause.Aside = true
			cause.Explain("Until it works the HPA cannot scale down")
		}
		if failure.Detail != "" {
			// The controller's wrapping only repeats the layer.
			_, said, _ := strings.Cut(failure.Detail, "metrics API: ")
			cause.Explain("The error: " + cmp.Or(said, failure.Detail))
		}
		if failure.Request != "" && failure.Layer != report.NoPods {
			cause.Explain("The request: GET " + failure.Request)
		}
		source, _ := metricapi.SourceOf(e.Spec.Metrics[i])
		e.adviseOn(&cause, source, failure)
		e.add(cause)
	}
}

// failsOnlyForController covers a controller that cannot get a metric which we can.
func (e *examiner) failsOnlyForController() {
	failure := e.Status.Failure()
	if e.Hypothetical || e.pass.ProposedReplicas == nil || failure == nil || !strings.HasSuffix(failure.Reason, "Metric") ||
		slices.ContainsFunc(e.pass.Metrics, func(m report.Metric) bool { return m.Failure != nil }) {
		return
	}
	cause := diagnosis.New(catalog.MetricUnavailable, report.Warning, "only if its metrics work again: they do for us, while its last pass had "+failure.Reason)
	cause.Explain("It said: " + phrase.Clip(failure.Message))
	cause.Aside, cause.Advice = true, "Look again after its next pass. If the status stays, the controller lacks a right or a route, or is not running"
	e.add(cause)
}

// toldByPods reports whether another finding says why no pod is left to measure.
func (e *examiner) toldByPods(metric *report.Metric) bool {
	return allSetAside(metric) && slices.ContainsFunc(metric.Pods, func(row report.CountedPod) bool {
		return row.Group == report.Unready || row.Group == report.Missing && row.State != string(corev1.PodSucceeded)
	})
}

func (e *examiner) adviseOn(cause *diagnosis.Cause, source metricapi.Source, failure *report.Failure) {
	switch failure.Layer {
	case report.NotRegistered:
		cause.Shared, cause.Advice = failure.Message, "Install an adapter that serves "+source.Group
		if source.Group == metricapi.ResourceGroup {
			cause.Advice = "Install metrics-server"
		}
	case report.APIUnavailable:
		cause.Shared, cause.Advice = failure.Message, "Check the Service and the pods behind the APIService of "+source.Group
	case report.OtherProvider:
		cause.Shared, cause.Advice = failure.Message, "Only one adapter can serve "+source.Group+": move this metric to that one"
	case report.MissingContainer:
		cause.Advice = "Correct the container's name in " + e.field("metrics") + ", or wait for pods without it to go"
	case report.InvalidSpec:
		cause.Advice = "Correct " + e.field("metrics")
	case report.NoPods, report.NoUsableSamples:
		cause.Advice = "Find out why " + e.Target.String() + " has no running pods"
	default:
		cause.Advice = "Check the metric's name and selector in " + e.field("metrics") + ", and that its source has data"
		if source.Group == metricapi.ResourceGroup {
			cause.Advice = "Check that the pods are Ready, and that metrics-server can reach their nodes"
		}
	}
}

func (e *examiner) scaleDownVetoed() {
	if e.pass.Route != report.Vetoed {
		return
	}
	var failing []string
	for i := range e.pass.Metrics {
		if e.pass.Metrics[i].Failure != nil {
			failing = append(failing, Label(&e.pass.Metrics[i]))
		}
	}
	metric := e.deciding()
	cause := diagnosis.New(catalog.ScaleDownVetoed, report.Warning, fmt.Sprintf("%s and asks for %d, but nothing scales down while %s %s",
		Level(metric), *metric.ProposedReplicas, phrase.Names(failing), phrase.Pick(len(failing), "fails", "fail")))
	cause.ReplicasWithout, cause.Effect = metric.ProposedReplicas, distance(e.current, *metric.ProposedReplicas)
	cause.Advice = "Mend the metric or remove it from " + e.field("metrics") + ". The count may then drop at once"
	e.add(cause)
}

func (e *examiner) statusStale() {
	var shown []string
	for _, entry := range e.Status.CurrentMetrics {
		switch name, _, current := hpa.ReadEntry(entry); {
		case current.AverageUtilization != nil:
			shown = append(shown, fmt.Sprintf("%s at %d%%", name, *current.AverageUtilization))
		case current.AverageValue != nil || current.Value != nil:
			shown = append(shown, name+" at "+phrase.Milli(name, cmp.Or(current.AverageValue, current.Value).MilliValue()))
		}
	}
	failure, stored := e.Status.Failure(), e.Object.Spec.Metrics
	matched := 0
	for i, spec := range stored {
		if _, filled := e.Status.Metric(i, spec); filled {
			matched++
		}
	}
	var why string
	switch observed := e.Status.ObservedGeneration; {
	case len(shown) == 0:
		return
	case observed != nil && *observed < e.Object.Generation, matched < len(shown):
		why = "from before the last edit of the HPA"
	case failure == nil || failure.Reason == "FailedUpdateScale":
		return
	case failure.Reason == "FailedGetScale" || !e.Controller.Release.Has(release.FailedPassClearsMetrics) || matched == len(stored):
		why = fmt.Sprintf("from before its passes began to fail (%s)", failure.Reason)
	default:
		return
	}
	e.add(diagnosis.New(catalog.StatusStale, report.Note, fmt.Sprintf("the status still shows %s, %s", phrase.Names(shown), why)))
}
