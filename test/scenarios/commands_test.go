package scenarios

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rogpeppe/go-internal/testscript"
)

const pageWidth = 100

type performanceKey struct{}

// performance is the state of one script on one stage.
type performance struct {
	ctx    context.Context
	stage  stage
	script script
	dir    string

	// offstage is set while the current scene does not play on this stage.
	offstage  bool
	sceneArgs []string

	// These belong to the last explain command.
	args          []string
	report, focus node
	text          string
}

// call is one line of a script.
type call struct {
	*performance
	ts      *testscript.TestScript
	negated bool
	words   []string
}

type scriptCommand = func(ts *testscript.TestScript, negated bool, words []string)

// The package comment describes the commands.
var scriptCommands = map[string]scriptCommand{
	"scene":    command(plain(call.scene)),
	"explain":  command(onstage(call.explain)),
	"entry":    command(onstage(plain(call.turnToEntry))),
	"has":      command(onstage(plain(call.has))),
	"lacks":    command(onstage(plain(call.lacks))),
	"leads":    command(onstage(plain(call.leads))),
	"value":    command(onstage(plain(call.value))),
	"lines":    command(onstage(plain(call.lines))),
	"says":     command(onstage(call.says)),
	"headline": command(onstage(call.headline)),
	"text":     command(onstage(call.wholeText)),
}

func command(run func(call)) scriptCommand {
	return func(ts *testscript.TestScript, negated bool, words []string) {
		if len(words) == 0 {
			ts.Fatalf("the command needs arguments")
		}
		run(call{ts.Value(performanceKey{}).(*performance), ts, negated, words})
	}
}

func onstage(run func(call)) func(call) {
	return func(c call) {
		if !c.offstage {
			run(c)
		}
	}
}

func plain(run func(call)) func(call) {
	return func(c call) {
		if c.negated {
			c.ts.Fatalf("the command cannot be negated")
		}
		run(c)
	}
}

func (c call) scene() {
	name := c.words[len(c.words)-1]
	placed := c.script.scenes[name]
	if placed == nil {
		c.ts.Fatalf("there is no %s.scene", name)
	}
	c.report, c.focus = nil, nil
	if c.offstage = !c.stage.plays(placed, c.words[0] == "-rescaled"); c.offstage {
		c.ts.Logf("not on this stage. %s", placed.FilesOnly())
		return
	}
	source, err := c.stage.source(placed, c.dir)
	c.ts.Check(err)
	c.sceneArgs = append(source, "-n", placed.namespace)
	if placed.hasHPA() {
		c.sceneArgs = append(c.sceneArgs, controllerFlags("--")...)
	}
}

func (c call) explain() {
	// The script's own flags come last, so that they win.
	c.args = slices.Concat(c.words[:1], c.sceneArgs, c.words[1:])
	c.report, c.focus, c.text = nil, nil, ""
	if c.negated {
		result, err := c.stage.launch.run(c.ctx, c.dir, c.args...)
		c.ts.Check(err)
		if result.ExitCode != 1 || result.Stdout != "" || result.Stderr == "" {
			c.ts.Fatalf("got %+v, want exit status 1 and nothing but an error", result)
		}
		c.text = result.Stderr
		c.ts.Logf("%s", c.text)
		return
	}
	report, err := c.stage.launch.output(c.ctx, c.dir, slices.Concat(c.args, []string{"-o", "json"})...)
	c.ts.Check(err)
	c.report, c.focus = node(report), node(report).firstEntry()
	c.ts.Logf("%s", c.entry().describe())
}

func (c call) turnToEntry() {
	focus, err := c.report.at(c.words[0])
	c.ts.Check(err)
	c.focus = focus
	// A list of entries has nothing to describe.
	if e, err := focus.entry(); err == nil {
		c.ts.Logf("%s", e.describe())
	}
}

func (c call) entry() entry {
	e, err := c.focus.entry()
	c.ts.Check(err)
	return e
}

func (c call) finding(want string) finding {
	f, found := c.entry().find(want)
	if !found {
		c.ts.Fatalf("there is no finding %s", want)
	}
	return f
}

func (c call) has() {
	for _, want := range c.words {
		c.finding(want)
	}
}

func (c call) lacks() {
	e := c.entry()
	if e.Summary == "" {
		c.ts.Fatalf("there is no entry to lack anything")
	}
	for _, id := range c.words {
		if _, found := e.find(id); found {
			c.ts.Fatalf("false alarm: %s", id)
		}
	}
}

func (c call) leads() {
	if findings := c.entry().Findings; len(findings) == 0 || !findings[0].matches(c.words[0]) {
		c.ts.Fatalf("the first finding is not %s", c.words[0])
	}
}

func (c call) value() {
	for _, word := range c.words {
		path, want, _ := strings.Cut(word, "=")
		c.ts.Check(c.focus.expect(path, want))
	}
}

func (c call) says() {
	f := c.finding(c.words[0])
	c.match(f.Message+" "+f.Advice+" "+f.Command, c.words[1:])
}

// headline looks at the summary, of which the text's first line may be only the start.
func (c call) headline() {
	summary := c.entry().Summary
	if summary == "" || !strings.HasPrefix(timeless(c.page()), timeless(summary)) {
		c.ts.Fatalf("the text does not begin with the summary %q", summary)
	}
	c.match(summary, c.words)
}

func (c call) wholeText() { c.match(c.page(), c.words) }

func (c call) lines() {
	most, err := strconv.Atoi(c.words[0])
	c.ts.Check(err)
	if got := strings.Count(c.page(), "\n"); got > most {
		c.ts.Fatalf("the text has %d lines", got)
	}
}

// page returns the text form, which costs another run and must be fit to paste into a ticket.
func (c call) page() string {
	if c.text != "" {
		return c.text
	}
	text, err := c.stage.launch.output(c.ctx, c.dir, c.args...)
	c.ts.Check(err)
	c.ts.Logf("%s", text)
	for line := range strings.SplitSeq(text, "\n") {
		// A command stays on one line however long it is, or it could not be copied.
		tooWide := len(line) > pageWidth && !strings.Contains(line, "kubectl ")
		if tooWide || strings.ContainsFunc(line, func(r rune) bool { return r < ' ' || r >= unicode.MaxASCII }) {
			c.ts.Fatalf("not plain ASCII of at most %d columns: %q", pageWidth, line)
		}
	}
	c.text = text
	return text
}

// match keeps 5 from being found in 50, 1.5 or web-5.
func (c call) match(text string, words []string) {
	for _, word := range words {
		whole, err := regexp.Compile(`(?i)(?:^|[^\w.-]|\D\.)(?:` + word + `)(?:$|[^\w.-]|\.\D|\.$)`)
		c.ts.Check(err)
		switch found := whole.MatchString(unwrap(text)); {
		case found && c.negated:
			c.ts.Fatalf("found %q", word)
		case !found && !c.negated:
			c.ts.Fatalf("did not find %q", word)
		}
	}
}

func unwrap(text string) string { return strings.Join(strings.Fields(text), " ") }

var timeOrAge = regexp.MustCompile(`\d[\d:hm]*[Zhms]\b`)

// timeless makes two runs comparable, between which a cluster's clock has moved on.
func timeless(text string) string { return timeOrAge.ReplaceAllString(unwrap(text), "TIME") }
