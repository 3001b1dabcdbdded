package plugin

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/render"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/untrusted"
)

var ownFormats = []string{"wide", "markdown", "jira", "json", "yaml"}

// output is where and how a result is written.
type output struct {
	out    io.Writer
	format string
	colour bool
	// printer is set for one of kubectl's own formats.
	printer printers.ResourcePrinter
}

func newOutput(format, colour string, out io.Writer) (output, error) {
	o := output{out: out, format: format}
	switch colour {
	case "auto":
		o.colour = printers.AllowsColorOutput(out)
	case "always":
		o.colour = true
	case "never":
	default:
		return o, fmt.Errorf("--color %q: it must be auto, always or never", colour)
	}
	if format == "" || slices.Contains(ownFormats, format) {
		return o, nil
	}
	standard := genericclioptions.NewPrintFlags("")
	standard.OutputFormat, standard.NamePrintFlags = &format, nil
	var err error
	if o.printer, err = standard.ToPrinter(); genericclioptions.IsNoCompatiblePrinterError(err) {
		return o, fmt.Errorf("-o %q: it must be one of %s, kyaml, jsonpath=TEMPLATE, go-template=TEMPLATE or their -file forms", format, strings.Join(ownFormats, ", "))
	}
	return o, err
}

func (o output) forPrograms() bool {
	return o.format == "json" || o.format == "yaml" || o.printer != nil
}

// show writes a result in the chosen format, whole or not at all.
func show[T render.Result](o output, result T, headline func() string, text func(render.Options) string, options render.Options) error {
	var document []byte
	var err error
	switch options.Wide = o.format == "wide"; {
	case o.format == "json":
		document, err = render.JSON(result, false)
	case o.format == "yaml":
		document, err = render.YAML(result)
	case o.printer != nil:
		document, err = standardPrint(o.printer, result)
	case o.format == "markdown":
		options.Ticket = true
		document = []byte(render.Markdown(headline(), text(options)))
	case o.format == "jira":
		options.Ticket = true
		document = []byte(render.Jira(headline(), text(options)))
	default:
		options.Colour = o.colour
		document = []byte(text(options))
	}
	if err == nil {
		_, err = o.out.Write(document)
	}
	return err
}

func standardPrint[T render.Result](printer printers.ResourcePrinter, result T) ([]byte, error) {
	encoded, err := render.JSON(result, true)
	if err != nil {
		return nil, err
	}
	var object unstructured.Unstructured
	if err := object.UnmarshalJSON(encoded); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	if err := printer.PrintObj(&object, &out); err != nil {
		// The rest of the message repeats the whole report.
		reason, _, _ := strings.Cut(err.Error(), "Printing more information")
		return nil, errors.New(reason)
	}
	return untrusted.Document(out.Bytes()), nil
}
