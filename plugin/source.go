package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/capture"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/cluster"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/subject"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/untrusted"
)

// source is a cluster or files.
type source struct {
	files   []string
	client  *cluster.Client
	context string
}

// newSource also settles the namespace. Files have no context to take one from, so without
// -n all of theirs are meant.
func (a *app) newSource(files []string, allNamespaces bool) (source, string, error) {
	if len(files) > 0 {
		if allNamespaces {
			return source{files: files}, "", nil
		}
		return source{files: files}, *a.kube.Namespace, nil
	}
	loader := a.kube.ToRawKubeConfigLoader()
	raw, err := loader.RawConfig()
	if err != nil {
		// A parser's error can quote the file, credentials and all.
		reason, _, _ := strings.Cut(err.Error(), ": ")
		if errors.Is(err, fs.ErrNotExist) {
			reason = err.Error()
		}
		return source{}, "", fmt.Errorf("cannot load the kubeconfig (%s); check --kubeconfig or KUBECONFIG, or explain a dump with -f", reason)
	}
	config, err := a.kube.ToRESTConfig()
	name := cmp.Or(*a.kube.Context, raw.CurrentContext)
	// With nothing configured, client-go would try localhost:8080.
	if clientcmd.IsEmptyConfig(err) || err == nil && config.Host == clientcmd.ClusterDefaults.Server && *a.kube.APIServer+*a.kube.ClusterName == "" && raw.Contexts[name] == nil {
		return source{}, "", errors.New("no kubeconfig with a current context was found; set KUBECONFIG, --kubeconfig or --context, or explain a dump with -f")
	}
	if err != nil {
		return source{}, "", fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	config.UserAgent = "kubectl-autoscale_explain/" + a.version
	client, err := cluster.New(config)
	if err != nil || allNamespaces {
		return source{client: client, context: name}, "", err
	}
	namespace, _, err := loader.Namespace()
	return source{client: client, context: name}, namespace, err
}

// state is one look at the source, ready to be explained and saved.
type state struct {
	snapshot *snapshot.Snapshot
	question explain.Question
}

// look takes a snapshot and picks the autoscalers in it.
func (o *options) look(ctx context.Context, nodes bool) (*state, error) {
	progress := startProgress(o.ErrOut)
	input, err := interruptible(ctx, func() (*capture.Input, error) {
		if o.source.client == nil {
			return capture.Read(o.source.files, o.In, o.selection.Namespace)
		}
		read, err := o.source.client.Read(ctx, cluster.Query{
			Selection: o.selection, Edits: o.edits, Given: o.given, Nodes: nodes, Progress: progress.add,
			Brief: o.brief() && o.save == "" && len(o.whatIf) == 0 && o.edits == nil,
		})
		if err == nil {
			read.Context = contextName(o.source.context)
		}
		return &capture.Input{Snapshot: read}, err
	})
	if progress.stop(); err != nil {
		return nil, err
	}
	// A replay keeps the settings that were given when it was saved, under those given now.
	given := &input.Given
	given.KubernetesVersion = cmp.Or(o.given.KubernetesVersion, given.KubernetesVersion)
	given.HPAFlags, given.VPAFlags = append(given.HPAFlags, o.given.HPAFlags...), append(given.VPAFlags, o.given.VPAFlags...)

	s := &state{snapshot: input.Snapshot}
	if s.question, err = o.selection.Pick(input.Snapshot); err != nil {
		return nil, err
	}
	if saved := input.Subjects; saved != nil && o.selection.Many() {
		s.question.HPAs, s.question.VPAs = among(s.question.HPAs, saved.HPAs, saved.VPAs), among(s.question.VPAs, saved.VPAs, saved.HPAs)
	}
	if err := o.reportSkipped(input, s.question); err != nil {
		return nil, err
	}
	s.question.WhatIf, s.question.Edits = o.whatIf, o.placeEdits(s.question)
	if o.redactor != nil {
		return o.redacted(s)
	}
	return s, nil
}

// contextName hides a server address that a context is named after.
func contextName(name string) string {
	return serverInName.ReplaceAllString(untrusted.Message(name), untrusted.Hidden)
}

var serverInName = regexp.MustCompile(`\w+://\S+|[\w.-]+:\d{2,5}\b`)

// among keeps the names that a file was saved for. If it was saved for the other kind
// alone, all that it holds of this one are of interest.
func among(names []types.NamespacedName, saved, otherKind []capture.Name) []types.NamespacedName {
	if len(saved) == 0 && len(otherKind) > 0 {
		return names
	}
	wanted := sets.New(saved...)
	return slices.DeleteFunc(names, func(name types.NamespacedName) bool { return !wanted.Has(capture.Name(name)) })
}

// reportSkipped fails where a broken object of a file could change the one answer that is
// asked for. In a report on many it is a warning, and a gap of those that it may concern.
func (o *options) reportSkipped(input *capture.Input, question explain.Question) error {
	asked := slices.Concat(question.HPAs, question.VPAs)
	for _, gap := range input.Gaps {
		if gap.Cause != snapshot.Malformed || gap.Name == "" {
			continue
		}
		message := fmt.Sprintf("%s %s/%s is malformed: %s", gap.Kind, gap.Namespace, gap.Name, gap.Message)
		if input.Dump && input.Subjects == nil && (len(asked) == 0 || len(asked) == 1 && asked[0].Namespace == gap.Namespace && !subject.Means(o.selection.Noun(), gap.Kind)) {
			return fmt.Errorf("%s: %s; mend or remove it", strings.Join(o.source.files, ", "), message)
		}
		if o.redactor == nil {
			o.notify("warning: " + message)
		}
	}
	for _, skipped := range input.Skipped {
		o.notify("warning: skipped " + skipped)
	}
	return nil
}

func subjectsOf(question explain.Question) capture.Subjects {
	var subjects capture.Subjects
	for _, name := range question.HPAs {
		subjects.HPAs = append(subjects.HPAs, capture.Name(name))
	}
	for _, name := range question.VPAs {
		subjects.VPAs = append(subjects.VPAs, capture.Name(name))
	}
	if workload := question.Workload; workload != nil {
		subjects.Workload = &capture.Name{Namespace: workload.Namespace, Name: workload.Name}
	}
	return subjects
}

// write carries out --save.
func (o *options) write(s *state) error {
	if o.save == "" {
		return nil
	}
	encoded, err := capture.Encode(s.snapshot, subjectsOf(s.question), o.version)
	if err != nil {
		return err
	}
	return capture.Write(o.save, encoded)
}
