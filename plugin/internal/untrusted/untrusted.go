// Package untrusted makes text from a cluster or a file safe to show and to save.
package untrusted

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// Hidden stands where a secret was.
const Hidden = "***"

const secretWords = `(?:password|passwd|pwd|\bpass|secret|token|api[-_]?key|access[-_]?key|account[-_]?key|private[-_]?key|credentials?|signature|sig|auth)`

// masks run in order. Each leaves its own output as it is, so that a saved file reads back unchanged.
var masks = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`(?i)\b([a-z][a-z0-9+.]*://)[^\s"']*@`), "${1}" + Hidden + "@"},
	// The address of a Kubernetes API is the server's, or a way to it.
	{regexp.MustCompile(`(?i)\b(https?://)[^\s/"']+(/version\b|/(?:[^\s"']*/)?apis?/(?:v1/(?:namespaces|nodes|pods)|[\w.-]*(?:k8s\.io|apps|autoscaling)))`), "${1}" + Hidden + "${2}"},
	// KEDA builds metric names from connection strings, with a dash for each of : / and .
	{regexp.MustCompile(`(?i)(---)[^\s"'/]*(@|%40|-40)`), "${1}" + Hidden + "${2}"},
	{regexp.MustCompile(`[\w.-]+:[^\s@/"'][^\s@"']*@`), Hidden + "@"},
	{regexp.MustCompile(`(?i)(authorization["']?\s*[:=]\s*["']?\w+\s+|x-api-key\s+)[^\s"']+`), "${1}" + Hidden},
	{regexp.MustCompile(`\b(Basic\s+)[A-Za-z]*[a-z][A-Z][A-Za-z]+\b`), "${1}" + Hidden},
	{regexp.MustCompile(`(?i)\b(bearer|basic)\s+[\w+/=.~-]*[\d=_+][\w+/=.~-]*`), "${1} " + Hidden},
	{regexp.MustCompile(`(?i)(bearer\s+)[\w+/=.~-]{12,}`), "${1}" + Hidden},
	{regexp.MustCompile(`(?i)(` + secretWords + `(?:\\?["'])?\s*(?:=|%3D)\s*|` + secretWords + `\\?["']\s*:\s*|(?:password|passwd|token|secret|api[-_]?key):\s*)(?:\\?"[^"]*"|'[^']*'|[^\s&;,"']+)`), "${1}" + Hidden},
	{regexp.MustCompile(`(?i)((?:^|[\s?&;])key=)[^\s&;,"']+`), "${1}" + Hidden},
	{regexp.MustCompile(`(?i)(--` + secretWords + `\s+)\S+`), "${1}" + Hidden},
	{regexp.MustCompile(`eyJ[\w-]{6,}\.[\w-]{6,}\.[\w-]*|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b|\b(?:gh[pousr]_|glpat-|xox[abprs]-)[\w-]{16,}`), Hidden},
}

// Mask hides what looks like a credential: in a URL, a header, a key=value pair or a known token format.
func Mask(text string) string {
	for _, mask := range masks {
		text = mask.pattern.ReplaceAllString(text, mask.with)
	}
	return text
}

var secretKey = regexp.MustCompile(`(?i)(^|[-_./])` + secretWords + `$`)

// MaskValue hides the value of a label whose key says that it is a secret. The result is still a valid label value.
func MaskValue(key, value string) string {
	if secretKey.MatchString(key) || Mask(value) != value {
		return "masked"
	}
	return value
}

// Message masks a message and puts it on one line without control characters.
func Message(text string) string {
	if text == "" {
		return ""
	}
	return Mask(Printable(text))
}

// Printable turns white space into spaces, and any other character that a terminal would act on into its escape.
func Printable(text string) string { return escape(text, unicode.IsPrint) }

// ASCII is Printable for the text report, whose columns count bytes.
func ASCII(text string) string {
	return escape(text, func(r rune) bool { return r >= ' ' && r <= '~' })
}

func escape(text string, plain func(rune) bool) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return !plain(r) || r == unicode.ReplacementChar }) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		switch {
		case plain(r):
			out.WriteRune(r)
		case r == '\n' || r == '\r' || r == '\t':
			out.WriteByte(' ')
		default:
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}

// Document guards machine-readable output. It keeps line breaks and tabs, and writes other
// unprintable characters as escapes that JSON reads back to the same text.
func Document(document []byte) []byte {
	risky := func(r rune) bool {
		return r != '\n' && r != '\t' && (r < ' ' || r > '~' && r <= 0xffff && !unicode.IsPrint(r))
	}
	if !bytes.ContainsFunc(document, risky) {
		return document
	}
	var out bytes.Buffer
	for _, r := range string(document) {
		if risky(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.Bytes()
}
