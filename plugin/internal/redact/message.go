package redact

import (
	"regexp"
	"strings"
)

// phrases are what the explanation recognises a message by. They stay whole even where one of
// their words is also a name, as "metrics" often is of a container.
var phrases = []string{
	"missing request for", "missing pod-level request", "no metrics returned from", "could not find the requested resource",
	"no custom metrics API", "no known available metric versions", "currently unable to handle", "deadline exceeded",
	"connection refused", "no such metric", "could not find the metric", "not found", "no matching metrics", "metrics API",
	"did not receive metrics for", "scaledObject name is not specified", "has been modified", "New size", "; reason:", "evicted Pod", "the HPA",
	"unable to get metrics", "unable to fetch metrics", "invalid metrics", "All metrics", "external metric", "the server", "the request",
}

const word = `[A-Za-z0-9](?:[\w.@*|%-]*[A-Za-z0-9])?`

var (
	// token is a phrase, a quoted word, a taint as the scheduler writes it, or any other word.
	token  = regexp.MustCompile(`(?:` + strings.Join(phrases, "|") + `)(?:\b| )|"` + word + `"|taint \{[^{}]*\}|` + word)
	single = regexp.MustCompile(word)
	// wording is what the controllers and the scheduler say themselves.
	wording = regexp.MustCompile(`^(?:[\w.-]*(?:k8s|kubernetes)\.io|(?:requests|limits)\.(?:cpu|memory)|pod-level|Spec\.M..Replicas|v\d\w*|e\.g)$`)
)

// message replaces the known names in free text, and whatever else looks like a name or stands
// where one does.
func (r *Redactor) message(text string) string {
	return token.ReplaceAllStringFunc(text, func(found string) string {
		switch taint, isTaint := strings.CutPrefix(found, "taint {"); {
		case isTaint:
			return "taint {" + single.ReplaceAllStringFunc(taint, r.stranger)
		case strings.HasPrefix(found, `"`):
			return single.ReplaceAllStringFunc(found, r.stranger)
		case strings.Contains(found, " "):
			return found
		case strings.ContainsAny(found, "-._@0123456789"):
			return r.stranger(found)
		}
		return r.Name(found)
	})
}

// stranger gives an alias to a name that perhaps no object holds.
func (r *Redactor) stranger(name string) string {
	if r.aliases[name] == "" && !harmless(name) && !wording.MatchString(name) {
		r.aliases[name] = r.fresh(name, value, 1)
	}
	return r.Name(name)
}
