// Package catalog lists the findings, with the long help that the findings command
// and the manual both print.
package catalog

// ID is a finding's stable name.
type ID string

// Entry is the long help of one finding.
type Entry struct {
	ID ID
	// Holds completes "It holds when".
	Holds      string
	Background string
	Remedy     string
}

// Section is a group of related findings.
type Section struct {
	Title   string
	Entries []Entry
}

// Sections holds every finding.
var Sections = []Section{
	{"HPA: the pods counted", podEntries},
	{"HPA: the number", numberEntries},
	{"HPA: brakes, bounds and other hands", brakeEntries},
	{"VPA", vpaEntries},
	{"HPA and VPA together", bothEntries},
}

// All lists every finding, section by section.
func All() []Entry {
	var all []Entry
	for _, section := range Sections {
		all = append(all, section.Entries...)
	}
	return all
}
