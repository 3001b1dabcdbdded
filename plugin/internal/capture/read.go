// Package capture turns files into a Snapshot, and a Snapshot into a file.
package capture

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/intake"
)

// SizeLimit is the most that one file or standard input may hold.
const SizeLimit = 1 << 30

// deepestList is how far lists may nest. Real dumps have two levels.
const deepestList = 8

// Input is what a set of files holds.
type Input struct {
	*snapshot.Snapshot
	// Subjects is set for a saved file: the autoscalers that it was saved for.
	Subjects *Subjects
	// Skipped names each file of a directory that could not be read, with the reason.
	Skipped []string
}

type loader struct {
	collector *intake.Collector
	// namespace goes to objects without one, as kubectl apply would have it.
	namespace string
	source    string
	record    *record
	// values are those of the files that have been read. The current one has its lists, and
	// the namespaces of its HPAs.
	values        []snapshot.MetricValue
	lists         [][]snapshot.MetricValue
	hpaNamespaces sets.Set[string]
	newest        time.Time
	objects       int
	skipped       []string
}

// Read loads files, directories and, for "-", standard input.
func Read(paths []string, stdin io.Reader, namespace string) (*Input, error) {
	l := &loader{collector: intake.NewCollector(), namespace: cmp.Or(namespace, metav1.NamespaceDefault)}
	for _, name := range paths {
		if err := l.readPath(name, stdin); err != nil {
			return nil, fmt.Errorf("%s: %w", l.source, err)
		}
	}
	if l.objects == 0 && l.record == nil {
		return nil, fmt.Errorf("%s: %s; give it the output of kubectl get -o yaml, or a file written by --save",
			strings.Join(paths, ", "), cmp.Or(strings.Join(l.skipped[:min(len(l.skipped), 1)], ""), "no Kubernetes objects that can be used"))
	}
	return l.finish(), nil
}

func (l *loader) readPath(name string, stdin io.Reader) error {
	if l.source = name; name == "-" {
		l.source = "standard input"
		return l.readStream(stdin, 0)
	}
	info, err := os.Stat(name)
	if err != nil {
		return errors.Unwrap(err)
	}
	if !info.IsDir() {
		return l.readFile(name)
	}
	// The trailing separator makes the walk follow a link to a directory.
	return filepath.WalkDir(name+string(filepath.Separator), func(file string, _ fs.DirEntry, err error) error {
		if err == nil && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(file))) {
			if info, err = os.Stat(file); err == nil && info.Mode().IsRegular() {
				err = l.readFile(file)
			}
		}
		if errors.Is(err, errRecord) {
			return err
		}
		// Dumps hold logs and templates under these extensions too.
		if err != nil {
			l.skipped = append(l.skipped, fmt.Sprintf("%s: %v", file, err))
		}
		return nil
	})
}

func (l *loader) readFile(name string) error {
	l.source = name
	file, err := os.Open(name)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return errors.Unwrap(err)
	}
	return l.readStream(file, info.Size())
}

var errTooLarge = errors.New("larger than the limit of 1 GiB; dump fewer namespaces, or split it into several files")

func (l *loader) readStream(stream io.Reader, size int64) error {
	if size > SizeLimit {
		return errTooLarge
	}
	text := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err := text.ReadFrom(io.LimitReader(transform.NewReader(stream, unicode.BOMOverride(transform.Nop)), SizeLimit+1)); err != nil {
		return err
	}
	if text.Len() > SizeLimit {
		return errTooLarge
	}
	l.lists, l.hpaNamespaces = nil, sets.New[string]()
	defer l.keepValues()
	// The decoder below would copy a large dump twice, and take a bare array for YAML.
	if whole := bytes.TrimSpace(text.Bytes()); json.Valid(whole) {
		return l.take(whole, metav1.TypeMeta{}, 0)
	}
	if err := refuseAliasBomb(text.Bytes()); err != nil {
		return err
	}
	documents := utilyaml.NewYAMLOrJSONDecoder(text, 4096)
	for n := 1; ; n++ {
		var document json.RawMessage
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("document %d is not valid YAML or JSON (%s); mend it, or dump it again", n, syntaxError(err))
		}
		if err := l.take(document, metav1.TypeMeta{}, 0); err != nil {
			return err
		}
	}
}

// quoted matches where a parser repeats the input, which may be a secret.
var quoted = regexp.MustCompile("`[^`]*`|(?s)(?:map\\[|\\[\\]interface).*|value: .*")

func syntaxError(err error) string {
	return phrase.Clip(quoted.ReplaceAllString(strings.TrimPrefix(err.Error(), "error converting YAML to JSON: "), "..."))
}

// view is json.RawMessage without its copy, which would double the memory of a large dump.
// The input is ours, and is never written to.
type view []byte

func (v *view) UnmarshalJSON(raw []byte) error {
	*v = raw
	return nil
}

// take reads an object, a list or a bare array. Items of a typed list may leave their kind out.
func (l *loader) take(raw json.RawMessage, inherited metav1.TypeMeta, depth int) error {
	if depth > deepestList {
		return fmt.Errorf("lists are nested more than %d deep, which no dump does", deepestList)
	}
	var head struct {
		metav1.TypeMeta
		Items []view
	}
	isArray := bytes.HasPrefix(raw, []byte("["))
	if isArray {
		head.TypeMeta = inherited
		_ = json.Unmarshal(raw, &head.Items) // The decoder has checked the syntax.
	} else if err := json.Unmarshal(raw, &head); err != nil && head.Kind == "" {
		// Not an object at all: a line of a log, or an empty document.
		return nil
	}
	kind := metav1.TypeMeta{Kind: cmp.Or(head.Kind, inherited.Kind), APIVersion: cmp.Or(head.APIVersion, inherited.APIVersion)}
	switch {
	case kind.Kind == recordKind && strings.HasPrefix(kind.APIVersion, "autoscale-explain/"):
		return l.takeRecord(raw)
	case strings.HasSuffix(kind.Kind, "MetricValueList"):
		return l.takeValues(raw)
	case isArray || head.Items != nil && (kind.Kind == "" || strings.HasSuffix(kind.Kind, "List")):
		if kind.Kind = strings.TrimSuffix(kind.Kind, "List"); kind.Kind == "" {
			kind.APIVersion = ""
		}
		for _, item := range head.Items {
			if err := l.take(json.RawMessage(item), kind, depth+1); err != nil {
				return err
			}
		}
	case kind.Kind != "":
		l.takeObject(kind, raw)
	}
	return nil
}

func (l *loader) takeObject(kind metav1.TypeMeta, raw json.RawMessage) {
	object, err := intake.Decode(kind, raw)
	if err == nil && object != nil && object.GetName() == "" && kind.Kind != kinds.Event.Name {
		if _, custom := object.(*snapshot.Workload); custom {
			return
		}
		err = errors.New("it has no name")
	}
	if err != nil {
		var named struct {
			Metadata struct{ Namespace, Name string }
		}
		_ = json.Unmarshal(raw, &named) // Whatever of the name can be read will do.
		gap := snapshot.Gap{Kind: kind.Kind, Namespace: cmp.Or(named.Metadata.Namespace, l.namespace), Name: cmp.Or(named.Metadata.Name, "(unnamed)"), Cause: snapshot.Malformed, Message: syntaxError(err)}
		l.collector.AddGap(gap)
		l.objects++
		return
	}
	if object == nil {
		return
	}
	l.objects++
	object.SetNamespace(cmp.Or(object.GetNamespace(), l.namespace))
	object.SetName(cmp.Or(object.GetName(), "event-"+strconv.Itoa(l.objects)))
	if l.collector.Add(object); kind.Kind == kinds.HPA.Name {
		l.hpaNamespaces.Insert(object.GetNamespace())
	}
}

func (l *loader) finish() *Input {
	if l.record == nil {
		for _, pod := range l.collector.Pods() {
			l.collector.AddLoad(pod)
		}
	}
	input := &Input{Snapshot: l.collector.Snapshot(), Skipped: l.skipped}
	if l.record != nil {
		l.record.Gaps = append(l.record.Gaps, input.Gaps...)
		input.Record, input.Subjects = l.record.Record, &l.record.Subjects
	} else {
		input.Dump, input.Now = true, metav1.NewTime(later(l.newest, newestMoment(input.Snapshot)).Truncate(time.Second))
		if len(input.Nodes) == 0 {
			input.NodeLoads = nil
		}
	}
	input.MetricValues = append(input.MetricValues, l.values...)
	return input
}
