package hpacauses

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/diagnosis"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/release"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/catalog"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

func (e *examiner) targetUnusable() {
	var cause diagnosis.Cause
	switch failure := e.Status.Failure(); {
	case e.pass.Route == report.NoTarget:
		cause = diagnosis.New(catalog.TargetUnusable, report.Error, e.Target.Problem)
		cause.Advice = cmp.Or(e.pointAtRollout(), "Correct spec.scaleTargetRef of "+e.definedBy())
	case e.pass.Route == report.NoSelector:
		cause = diagnosis.New(catalog.TargetUnusable, report.Error, "the scale of "+e.Target.String()+" has no usable selector")
		cause.Advice = "Its CRD needs a labelSelectorPath, and its controller has to fill that field"
	case failure != nil && failure.Reason == "FailedUpdateScale" && !strings.Contains(failure.Message, "has been modified"):
		cause = diagnosis.New(catalog.TargetUnusable, report.Error, "the controller could not write the scale of "+e.Target.String())
		cause.Explain(phrase.Clip(failure.Message))
		cause.Aside = true
	default:
		return
	}
	e.add(cause)
}

// definedBy names the object in which the HPA's spec is edited.
func (e *examiner) definedBy() string {
	if owner := objects.Owner(e.Object); owner.Kind == kinds.ScaledObject.Name {
		return owner.String()
	}
	return "HPA " + e.Object.Name
}

// pointAtRollout gives advice for a Deployment that an Argo Rollout has taken over.
func (e *examiner) pointAtRollout() string {
	for _, workload := range e.Namespace.Workloads {
		ref := workload.Spec.WorkloadRef
		replaces := ref != nil && ref.Name == e.Target.Name || workload.Name == e.Target.Name && e.Target.Workload == nil
		if workload.Kind == kinds.Rollout.Name && e.Target.Kind == kinds.Deployment.Name && replaces {
			return fmt.Sprintf("Rollout/%s runs these pods now: point spec.scaleTargetRef of %s at it (%s)", workload.Name, e.definedBy(), workload.APIVersion)
		}
	}
	return ""
}

func (e *examiner) ambiguousSelector() {
	if len(e.Rivals) == 0 || e.pass.Route == report.Disabled {
		return
	}
	fact := fmt.Sprintf("%s %s also %s its pods", phrase.Pick(len(e.Rivals), "HPA", "HPAs"), phrase.Names(e.Rivals), phrase.Pick(len(e.Rivals), "selects", "select"))
	cause := diagnosis.New(catalog.AmbiguousSelector, report.Error, fact+", so the controller runs neither")
	if e.pass.Route != report.Ambiguous {
		cause = diagnosis.New(catalog.AmbiguousSelector, report.Warning, fact)
		cause.Aside = true
		cause.Explain("From Kubernetes " + release.RefusesAmbiguousSelector.Since().String() + " that stops both")
	}
	cause.Advice = "Keep one HPA with all the metrics. If the targets differ, their selectors must not overlap; a selector is immutable, so that means recreating one"
	e.add(cause)
}

func (e *examiner) scalingDisabled() {
	if e.pass.Route != report.Disabled {
		return
	}
	cause := diagnosis.New(catalog.ScalingDisabled, report.Error, e.Target.String()+" is at 0 replicas, which switches the HPA off")
	switch rollout := e.pointAtRollout(); {
	case objects.Owner(e.Object).Kind == kinds.ScaledObject.Name:
		cause.Severity = report.Note
		cause.Explain("That is normal under KEDA, which wakes it")
	case rollout != "":
		cause.Advice = rollout
	default:
		if e.pass.MinReplicas == 0 {
			cause.Explain("It wakes only a workload that it put to sleep itself, and only with the HPAScaleToZero gate on")
		}
		cause.Advice = "If it should run, scale it up once and the HPA takes over"
		cause.Command = e.kubectl("scale", strings.ToLower(e.Target.Kind)+"/"+e.Target.Name, fmt.Sprintf("--replicas=%d", max(e.pass.MinReplicas, 1)))
	}
	e.add(cause)
}
