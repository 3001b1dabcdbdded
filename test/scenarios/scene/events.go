package scene

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Event is something that a controller recorded. Like an HPA's status, it goes into dumps only.
type Event struct {
	// About is the object, as Kind/name. It defaults to the HPA.
	About   string          `json:"about"`
	Ago     metav1.Duration `json:"ago"`
	Reason  string          `json:"reason"`
	Message string          `json:"message"`
}

func (b builder) addEvents() {
	for i, declared := range b.Events {
		about := reference(cmp.Or(declared.About, "HorizontalPodAutoscaler/"+b.Name))
		about.Namespace = b.Namespace
		at := b.ago(declared.Ago.Duration)
		event := &corev1.Event{
			TypeMeta: typeOf("Event"), ObjectMeta: b.meta("Event", fmt.Sprintf("%s.%d", about.Name, i)),
			InvolvedObject: about, Type: corev1.EventTypeNormal, Reason: declared.Reason, Message: declared.Message,
			Count: 1, FirstTimestamp: at, LastTimestamp: at,
		}
		event.CreationTimestamp = at
		if strings.HasPrefix(declared.Reason, "Failed") {
			event.Type = corev1.EventTypeWarning
		}
		b.add(event)
	}
}
