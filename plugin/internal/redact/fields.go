package redact

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
)

// place is where in a document a value stands.
type place struct{ kind, parent, key string }

// walker rebuilds a document with each name and each free text passed through a function.
type walker struct {
	name func(string, category) string
	text func(string) string
}

var (
	// vocabulary holds the keys whose values are Kubernetes' own words.
	vocabulary = sets.New("apiVersion", "kind", "type", "status", "phase", "reason", "operator", "effect", "mode", "updateMode", "controlledValues",
		"changeRequirement", "selectPolicy", "restartPolicy", "scopes", "scopeName", "unhealthyPodEvictionPolicy", "operation", "subresource",
		"fieldsType", "role", "cause", "resource", "group", "version", "serverVersion", "kubernetesVersion", "pluginVersion")
	labelSets = sets.New("labels", "matchLabels", "nodeSelector", "selector")
	// amounts holds the keys of resource lists, whose own keys may name a vendor's device.
	amounts = sets.New("requests", "limits", "allocatable", "overhead", "usage", "hard", "used")

	plainValue = regexp.MustCompile(`^(?:|[-+]?[\d.]+(?:[numkMGTPE]|[KMGTPE]i|e[-+]?\d\d?|%)?|(?:[\d.]+[hms]+)+|\d{4}-\d\d-\d\dT[\d:.]+Z|true|false|\*|` +
		`cpu|memory|default|kube-system|vpa-admission-controller)$`)
	// wellKnownKey matches the labels and taints that the explanation goes by.
	wellKnownKey = regexp.MustCompile(`^(?:(?:rollouts-)?pod-template-hash|metadata\.name|node\.kubernetes\.io/.*|scaledobject\.keda\.sh/name|ToBeDeletedByClusterAutoscaler|karpenter\.sh/disrupted)$`)
	// knownManager matches the usual writers. Any other may be named after its workload.
	knownManager = regexp.MustCompile(`^(?:kubectl|kube-controller-manager|hyperkube|k3s|horizontal-pod-autoscaler|vpa-recommender|keda|helm|argocd-|kustomize-controller|Terraform)`)
	selectorWord = regexp.MustCompile(`[\w./-]+`)
)

func harmless(text string) bool {
	return plainValue.MatchString(text) || wellKnownKey.MatchString(text) || slices.Contains(kinds.PoolLabels, text)
}

func (w walker) walk(tree node, at place) node {
	switch typed := tree.(type) {
	case string:
		return w.leaf(typed, at)
	case []node:
		items := make([]node, len(typed))
		for i, item := range typed {
			items[i] = w.walk(item, at)
		}
		return items
	case map[string]node:
		return w.object(typed, at)
	}
	return tree
}

func (w walker) object(fields map[string]node, at place) node {
	if kind, ok := fields["kind"].(string); ok {
		at.kind = kind
	}
	rebuilt := make(map[string]node, len(fields))
	// Sorted, since a name that only a message holds is numbered when it is first met.
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		text, isText := fields[key].(string)
		switch {
		case isText && labelSets.Has(at.key):
			rebuilt[w.name(key, label)] = w.name(text, value)
		case isText && at.key == "annotations":
			rebuilt[w.annotationKey(key)] = w.list(text, container)
		case isText && amounts.Has(at.key) && strings.Contains(key, "/"):
			rebuilt["example.com/"+w.name(key, label)] = text
		case isText && strings.HasSuffix(strings.ToLower(at.key), "flags"):
			if flag, _ := fields["name"].(string); key == "value" && strings.Contains(flag, "name") {
				text = w.list(text, namespace)
			}
			rebuilt[key] = text
		default:
			rebuilt[key] = w.walk(fields[key], place{at.kind, at.key, key})
		}
	}
	return rebuilt
}

// annotationKey handles the two keys that hold a container's name.
func (w walker) annotationKey(key string) string {
	prefix, rest, _ := strings.Cut(key, "/")
	if name, found := strings.CutSuffix(rest, "_integerCPU"); found {
		return prefix + "/" + w.name(name, container) + "_integerCPU"
	}
	if prefix == "vpaCpuStartupBoost" {
		return prefix + "/" + w.name(rest, container)
	}
	return key
}

// list handles names within a selector or a list with commas.
func (w walker) list(text string, as category) string {
	return selectorWord.ReplaceAllStringFunc(text, func(name string) string {
		if name == "in" || name == "notin" {
			return name
		}
		return w.name(name, as)
	})
}

func (w walker) leaf(text string, at place) string {
	switch {
	case vocabulary.Has(at.key), at.key == "manager" && knownManager.MatchString(text):
		return text
	case at.key == "message":
		return w.text(text)
	case at.key == "selector":
		return w.list(text, value)
	case at.parent == "gaps" && at.key == "name" && at.kind == kinds.Scale.Name:
		kind, name, _ := strings.Cut(text, "/")
		return kind + "/" + w.name(name, workload)
	}
	return w.name(text, categoryOf(at))
}

func categoryOf(at place) category {
	switch parent := strings.ToLower(at.parent); {
	case at.key == "namespace":
		return namespace
	case at.key == "context":
		return kubeContext
	case at.key == "nodeName" || at.key == "node" || at.key == "name" && at.kind == kinds.Node.Name:
		return machine
	case at.key == "container" || at.key == "containerName" || at.key == "name" && strings.Contains(parent, "container") && parent != "containerresource":
		return container
	case at.key == "metric" || parent == "metric" || at.key == "name" && parent == "gap":
		return metric
	case at.key == "key":
		return label
	case at.key != "name":
		return value
	case at.kind == kinds.Pod.Name || at.kind == kinds.PodMetrics.Name || parent == "values":
		return pod
	case at.kind == kinds.Event.Name || at.kind == kinds.Checkpoint.Name || parent == "triggers":
		return value
	}
	return workload
}
