package capture

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/intake"
)

// takeValues reads the answer of a custom or external metrics API.
func (l *loader) takeValues(raw json.RawMessage) error {
	values, err := intake.MetricValues(raw)
	if err != nil {
		return fmt.Errorf("a list of metric values is malformed: %s", syntaxError(err))
	}
	l.lists = append(l.lists, values)
	var times struct {
		Items []struct{ Timestamp metav1.Time }
	}
	if json.Unmarshal(raw, &times) == nil {
		for _, item := range times.Items {
			l.newest = later(l.newest, item.Timestamp.Time)
		}
	}
	return nil
}

// keepValues ends a file. An external value does not say which namespace it was asked for,
// so it belongs to that of the HPAs beside it, if they have just one. A later list replaces
// the values of an earlier one, so that a repeated list is not added up twice.
func (l *loader) keepValues() {
	identify := func(v snapshot.MetricValue) string {
		return strings.Join([]string{v.Metric, v.Kind, v.Name, v.Labels.String()}, "/")
	}
	for _, values := range l.lists {
		fresh := map[string][]string{}
		for i := range values {
			if len(l.hpaNamespaces) == 1 {
				values[i].Namespace = cmp.Or(values[i].Namespace, l.hpaNamespaces.UnsortedList()[0])
			}
			fresh[identify(values[i])] = append(fresh[identify(values[i])], values[i].Namespace)
		}
		l.values = append(slices.DeleteFunc(l.values, func(old snapshot.MetricValue) bool {
			return slices.ContainsFunc(fresh[identify(old)], func(namespace string) bool {
				return namespace == old.Namespace || namespace == "" || old.Namespace == ""
			})
		}), values...)
	}
}
