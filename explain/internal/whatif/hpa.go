package whatif

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/hpa"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/release"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/vpa"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/metricapi"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

func succeededPods(_, value string) (Change, error) {
	if value != "ignored" {
		return Change{}, errors.New(`the only value is "ignored"`)
	}
	return Change{hpa: func(c *hpa.Case) bool {
		c.IgnoreSucceeded = true
		return true
	}}, nil
}

func utilizationOf(_, value string) (Change, error) {
	if value != "limits" {
		return Change{}, errors.New(`the only value is "limits"`)
	}
	return Change{hpa: func(c *hpa.Case) bool {
		today := hpa.Run(c.Input)
		c.OfLimits = true
		applies := false
		for i, metric := range hpa.Run(c.Input).Metrics {
			if !metric.OfLimits {
				continue
			}
			applies = true
			before := today.Metrics[i]
			note := "No controller divides by limits"
			if before.FromStatus {
				c.Readings = slices.Clone(c.Readings)
				c.Readings[i] = hpa.Reading{Failure: &report.Failure{Layer: report.Unreadable, Message: "the status gives it against requests only"}}
			} else if metric.Measured != nil && before.Measured != nil {
				equivalent := float64(metric.TargetUtilization) * float64(metric.Measured.Request) / float64(before.Measured.Request)
				note += fmt.Sprintf(". For %s, %d%% of limits is an averageUtilization of %.0f%% against requests", metric.Name, metric.TargetUtilization, equivalent)
			}
			c.Notes = append(c.Notes, note)
		}
		return applies
	}}, nil
}

func kubernetesVersion(_, value string) (Change, error) {
	other, err := release.Parse(value)
	return Change{
		hpa: func(c *hpa.Case) bool {
			c.Input = c.OnRelease(other)
			return true
		},
		vpa: func(c *vpa.Case) bool {
			c.Kubernetes = other
			return true
		},
	}, err
}

func count(least int64, set func(*hpa.Case, int32)) func(string, string) (Change, error) {
	return func(_, value string) (Change, error) {
		n, err := strconv.ParseInt(value, 10, 32)
		if err != nil || n < least {
			return Change{}, fmt.Errorf("the value must be a whole number from %d up", least)
		}
		return Change{hpa: func(c *hpa.Case) bool {
			set(c, int32(n))
			return true
		}}, nil
	}
}

func setMinReplicas(c *hpa.Case, n int32) { c.Spec.MinReplicas = &n }

func setMaxReplicas(c *hpa.Case, n int32) { c.Spec.MaxReplicas = n }

// setReplicas is someone scaling the target by hand: the next pass still sees today's pods.
func setReplicas(c *hpa.Case, n int32) {
	if c.Scale == nil {
		return
	}
	if later := hpa.Run(c.Spread(n)); later.ProposedReplicas != nil && !c.PodsUnknown {
		c.Notes = append(c.Notes, fmt.Sprintf("This is the next pass, with today's pods. Once %s today's load, the metrics ask for %d",
			phrase.Count(n, "pod")+phrase.Pick(n, " carries", " share"), *later.ProposedReplicas))
	}
	c.Input = c.WithScale(n, c.Scale.StatusReplicas)
}

// metricsNamed finds the metrics that a key names: NAME, or NAME.CONTAINER.
func metricsNamed(c *hpa.Case, name string) []int {
	var found []int
	for i, spec := range c.Spec.Metrics {
		if source, ok := metricapi.SourceOf(spec); ok && (source.Name == name || source.Container != "" && source.Name+"."+source.Container == name) {
			found = append(found, i)
		}
	}
	return found
}

// percent reads "70" or "70%".
func percent(value string) (float64, bool) {
	n, err := strconv.ParseFloat(strings.TrimSuffix(value, "%"), 64)
	return n, err == nil && math.Abs(n) <= 1e6
}

// target keeps the kind of target, unless the value's form can only be the other kind.
func target(name, value string) (Change, error) {
	share, isNumber := percent(value)
	amount, err := quantity(value)
	isPercent := isNumber && share >= 1 && share == math.Trunc(share)
	if !isPercent && (err != nil || amount.Sign() <= 0) {
		return Change{}, errors.New("the value must be a whole percentage or a quantity, above zero")
	}
	return Change{hpa: func(c *hpa.Case) bool {
		applies := false
		c.Input = c.WithSpec(func(spec *autoscalingv2.HorizontalPodAutoscalerSpec) {
			for _, i := range metricsNamed(c, name) {
				source, _ := metricapi.SourceOf(spec.Metrics[i])
				switch old := *source.Target; {
				case isPercent && source.Group == metricapi.ResourceGroup && (old.AverageValue == nil || err != nil):
					*source.Target = autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: new(int32(share))}
				case err != nil:
					continue
				case old.Value != nil && (old.AverageValue == nil || source.Object != nil && old.Type == autoscalingv2.ValueMetricType):
					source.Target.Value = &amount
				default:
					*source.Target = autoscalingv2.MetricTarget{Type: autoscalingv2.AverageValueMetricType, AverageValue: &amount}
				}
				applies = true
			}
		})
		return applies
	}}, nil
}

// usage scales a metric by a signed percentage, or sets it: to a utilization, to a value
// for each pod, or to the whole value of an Object or External metric.
func usage(name, value string) (Change, error) {
	share, isNumber := percent(value)
	isPercent := isNumber && strings.HasSuffix(value, "%")
	relative := isPercent && strings.ContainsAny(value[:1], "+-")
	amount, err := quantity(value)
	if !isPercent && err != nil || isPercent && share < -100 {
		return Change{}, errors.New("the value must be a change such as +30% or -50%, a utilization such as 90%, or a quantity")
	}
	return Change{hpa: func(c *hpa.Case) bool {
		applies := false
		for _, i := range metricsNamed(c, name) {
			set := true
			switch {
			case relative:
				c.Input = c.ScaleUsage(i, 1+share/100)
			case isPercent:
				c.Input, set = c.SetUtilization(i, share)
			default:
				c.Input, set = c.SetUsage(i, amount.MilliValue())
			}
			applies = applies || set
		}
		return applies
	}}, nil
}

func request(argument, value string) (Change, error) {
	text, container, _ := strings.Cut(argument, ".")
	name, err := resourceName(text)
	amount, invalid := quantity(value)
	// Without a container it is the pod-level request where there is one, else the first container's.
	set := func(spec *corev1.PodSpec) bool {
		if whole := ptr.Deref(spec.Resources, corev1.ResourceRequirements{}).Requests; container == "" && !whole.Name(name, "").IsZero() {
			whole[name] = amount
			return true
		}
		chosen := objects.Container(spec, container)
		if container == "" && len(spec.Containers) > 0 {
			chosen = &spec.Containers[0]
		}
		if chosen != nil {
			kinds.Set(&chosen.Resources.Requests, name, amount)
		}
		return chosen != nil
	}
	return Change{
		hpa: func(c *hpa.Case) bool {
			applies := false
			c.Input = c.EditOwnPods(c.Input, func(pod *corev1.Pod) { applies = set(&pod.Spec) || applies })
			if applies && container == "" && len(c.Pods[0].Spec.Containers) > 1 && c.Pods[0].Spec.Resources == nil {
				c.Notes = append(c.Notes, fmt.Sprintf("The request is that of the first container, %s. For another: request.%s.CONTAINER", c.Pods[0].Spec.Containers[0].Name, name))
			}
			return applies
		},
		vpa: func(c *vpa.Case) bool {
			if c.Template == nil {
				return false
			}
			c.Template = c.Template.DeepCopy()
			return set(&c.Template.Spec)
		},
	}, cmp.Or(err, invalid)
}
