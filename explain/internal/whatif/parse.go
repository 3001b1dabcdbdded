// Package whatif turns KEY=VALUE pairs and edited manifests into changes of the input.
// It never computes an answer: that is the same computation on the changed input.
package whatif

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/hpa"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/vpa"
)

// Kind is a set of the kinds of autoscaler.
type Kind int

// The kinds that a key applies to.
const (
	HPA Kind = 1 << iota
	VPA
)

type key struct {
	name, argument, value string
	kinds                 Kind
	parse                 func(argument, value string) (Change, error)
}

// Change is one parsed what-if. Each function reports whether it applied.
type Change struct {
	Text string
	hpa  func(*hpa.Case) bool
	vpa  func(*vpa.Case) bool
}

var keys = []key{
	{"succeeded-pods", "", "ignored", HPA, succeededPods},
	{"utilization-of", "", "limits", HPA, utilizationOf},
	{"kubernetes-version", "", "VERSION", HPA | VPA, kubernetesVersion},
	{"min-replicas", "", "N", HPA, count(0, setMinReplicas)},
	{"max-replicas", "", "N", HPA, count(1, setMaxReplicas)},
	{"replicas", "", "N", HPA, count(0, setReplicas)},
	{"target", "METRIC", "VALUE", HPA, target},
	{"usage", "METRIC", "+30%|VALUE", HPA, usage},
	{"request", "RESOURCE[.CONTAINER]", "QUANTITY", HPA | VPA, request},
	{"memory-per-cpu", "", "QUANTITY", VPA, memoryPerCPU},
	{"min-allowed", "RESOURCE", "QUANTITY", VPA, bound(setMinAllowed)},
	{"max-allowed", "RESOURCE", "QUANTITY", VPA, bound(setMaxAllowed)},
	{"global-max-allowed", "RESOURCE", "QUANTITY", VPA, bound(setGlobalMax)},
}

func (k key) String() string { return strings.TrimSuffix(k.name+"."+k.argument, ".") + "=" + k.value }

// Keys lists the keys for these kinds, with the form of their values.
func Keys(kinds Kind) []string {
	var forms []string
	for _, k := range keys {
		if k.kinds&kinds != 0 {
			forms = append(forms, k.String())
		}
	}
	return forms
}

// Parse reads one KEY=VALUE for these kinds of autoscaler.
func Parse(text string, kinds Kind) (Change, error) {
	valid := "the valid keys are " + strings.Join(Keys(kinds), ", ")
	left, value, found := strings.Cut(text, "=")
	name, argument, _ := strings.Cut(strings.TrimSpace(left), ".")
	at := slices.IndexFunc(keys, func(k key) bool { return k.name == name })
	switch {
	case at < 0:
		return Change{}, fmt.Errorf("--what-if %q: unknown key; %s", left, valid)
	case keys[at].kinds&kinds == 0:
		return Change{}, fmt.Errorf("--what-if %q does not apply to this kind of autoscaler; %s", left, valid)
	case !found || (argument == "") != (keys[at].argument == ""):
		return Change{}, fmt.Errorf("--what-if %q: write it as %s", text, keys[at])
	}
	change, err := keys[at].parse(argument, strings.TrimSpace(value))
	if err != nil {
		return Change{}, fmt.Errorf("--what-if %q: %w", text, err)
	}
	change.Text = text
	return change, nil
}

// ApplyHPA changes a case, and reports whether the change concerns it.
func (c Change) ApplyHPA(to *hpa.Case) bool { return c.hpa != nil && c.hpa(to) }

// ApplyVPA changes a case, and reports whether the change concerns it.
func (c Change) ApplyVPA(to *vpa.Case) bool { return c.vpa != nil && c.vpa(to) }

// plainQuantity leaves out exponents, with which a few characters can cost minutes of arithmetic.
var plainQuantity = regexp.MustCompile(`^\d{0,18}(\.\d{0,9})?([numkMGTP]|[KMGTP]i)?$`)

func quantity(text string) (resource.Quantity, error) {
	if plainQuantity.MatchString(text) && strings.ContainsAny(text, "0123456789") {
		// Milli-units have to fit into int64.
		if q, err := resource.ParseQuantity(text); err == nil && q.AsApproximateFloat64() < 1e15 {
			return q, nil
		}
	}
	return resource.Quantity{}, fmt.Errorf("%q is not a quantity such as 500m, 2 or 4Gi", text)
}

func resourceName(text string) (corev1.ResourceName, error) {
	if name := corev1.ResourceName(text); slices.Contains(vpa.Resources, name) {
		return name, nil
	}
	return "", fmt.Errorf("the resource must be cpu or memory, not %q", text)
}
