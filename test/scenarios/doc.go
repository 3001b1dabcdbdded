// Package scenarios tests the built plugin from the outside: objects in, report out.
//
// Each script under testdata tells one incident. Those in hpa, vpa and both are named after a
// finding, and hold a scene in which it applies and a near miss in which it must not. The expected
// numbers are worked out from the controllers' rules, and the working stands beside them.
//
// Every script runs on a dump of its scenes. Those with an HPA also run through kubectl on a real
// cluster, before the real controller's first pass and again once it has come to rest.
//
// # Commands
//
// Scripts are [github.com/rogpeppe/go-internal/testscript] files with these commands:
//
//	scene NAME            turn to the file NAME.scene; package scene has its format
//	scene -rescaled NAME  the same, once the real controller has changed its replicas
//	[!] explain ARG...    run the plugin; with !, it must refuse with exit status 1
//	entry PATH            turn to another part of the JSON than its first entry: vpas.0.whatIf
//	has ID[:SEVERITY]...  the entry has these findings
//	lacks ID...           it has none of these
//	leads ID[:SEVERITY]   this finding comes first
//	value PATH=VALUE...   the entry has these values
//	[!] says ID WORD...   the finding's message, advice and command hold every word; with !, none
//	[!] headline WORD...  the same for the verdict, with which the text must begin
//	[!] text WORD...      the same for the whole text, or for the error of a refusal
//	lines MOST            the text has at most this many lines
//
// A step of a path is a field, an index, or the name or id of an item. The step * gathers all items,
// sorted and joined by commas. Quantities are compared by value. A word is a regular expression
// that must match whole words, in any case.
package scenarios
