package intake

import (
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/controllerflags"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
)

// AddComponent records the object if it is one of the controllers, and keeps nothing else of it.
func (c *Collector) AddComponent(object metav1.Object) {
	component, ok := componentOf(object)
	if !ok {
		return
	}
	c.Note(func(record *snapshot.Record) {
		record.Components = slices.DeleteFunc(record.Components, func(known snapshot.Component) bool {
			return known.Role == component.Role && known.Namespace == component.Namespace && known.Name == component.Name
		})
		record.Components = append(record.Components, component)
	})
}

const controllerManager = "kube-controller-manager"

// ControllerManagerSelector finds the controller manager's mirror pod in kube-system.
const ControllerManagerSelector = "component=" + controllerManager

func componentOf(object metav1.Object) (snapshot.Component, bool) {
	if pod, ok := object.(*corev1.Pod); ok {
		if pod.Namespace != metav1.NamespaceSystem || pod.Labels["component"] != controllerManager || len(pod.Spec.Containers) == 0 {
			return snapshot.Component{}, false
		}
		at := slices.IndexFunc(pod.Spec.Containers, func(container corev1.Container) bool { return container.Name == controllerManager })
		return describe(snapshot.ControllerManager, pod, &pod.Spec.Containers[max(at, 0)]), true
	}
	workload := asWorkload(object)
	if workload == nil || workload.Kind != kinds.Deployment.Name || workload.Spec.Template == nil {
		return snapshot.Component{}, false
	}
	template := workload.Spec.Template
	for _, role := range []snapshot.Role{snapshot.Recommender, snapshot.Updater, snapshot.Admission} {
		if container := running(role, workload.Name, template); container != nil {
			component := describe(role, workload, container)
			component.Stopped = ptr.Deref(workload.Spec.Replicas, 1) == 0
			return component, true
		}
	}
	return snapshot.Component{}, false
}

// running finds the container that runs a VPA component. A word like "recommender" is
// common in applications, so something else has to point to the VPA too.
func running(role snapshot.Role, name string, template *corev1.PodTemplateSpec) *corev1.Container {
	ofVPA := func(text string) bool {
		return strings.Contains(text, "vpa") || strings.Contains(text, "vertical-pod-autoscaler")
	}
	containers, own := template.Spec.Containers, "vpa-"+string(role)
	for i, container := range containers {
		commanded := len(container.Command) > 0 && path.Base(container.Command[0]) == string(role)
		if strings.Contains(container.Image, own) || commanded && ofVPA(name+" "+container.Image+" "+container.Name) {
			return &containers[i]
		}
	}
	labelled := template.Labels["app"] == own ||
		template.Labels["app.kubernetes.io/component"] == string(role) && ofVPA(name+" "+template.Labels["app.kubernetes.io/name"])
	if !labelled || len(containers) == 0 {
		return nil
	}
	return &containers[max(slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == string(role) || ofVPA(c.Name) }), 0)]
}

var imageVersion = regexp.MustCompile(`:v?(\d+\.\d+(?:\.\d+)?)[^/:]*(?:@.*)?$`)

func describe(role snapshot.Role, object metav1.Object, container *corev1.Container) snapshot.Component {
	component := snapshot.Component{
		Role: role, Namespace: object.GetNamespace(), Name: object.GetName(),
		Flags: controllerflags.Known(role, slices.Concat(container.Command, container.Args)),
	}
	if match := imageVersion.FindStringSubmatch(container.Image); match != nil {
		component.Version = match[1]
	}
	return component
}
