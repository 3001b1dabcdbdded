package capture

import (
	"bufio"
	"bytes"
	"errors"
	"regexp"

	"go.yaml.in/yaml/v3"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

var anchor = regexp.MustCompile(`&[\w-]+(?:[\s\[{]|$)`)

// refuseAliasBomb measures what YAML aliases expand to. The parser's own guard counts
// nodes, so it lets one long string be repeated without end.
func refuseAliasBomb(text []byte) error {
	if !bytes.ContainsRune(text, '*') || !anchor.Match(text) {
		return nil
	}
	documents := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text)))
	budget := 4*len(text) + 16<<20
	for {
		document, err := documents.Read()
		if err != nil {
			// The end, or an error that the decoder is about to report.
			return nil
		}
		var root yaml.Node
		if anchor.Match(document) && yaml.Unmarshal(document, &root) == nil {
			if budget -= expandedSize(&root, map[*yaml.Node]int{}); budget < 0 {
				return errors.New("its YAML aliases expand to many times its size, which no dump does; write it without them")
			}
		}
	}
}

func expandedSize(node *yaml.Node, anchored map[*yaml.Node]int) int {
	if node.Alias != nil {
		// An anchor comes before its aliases. One that contains itself is still at the limit.
		return anchored[node.Alias]
	}
	if node.Anchor != "" {
		anchored[node] = SizeLimit
	}
	size := len(node.Value) + 1
	for _, child := range node.Content {
		size = min(size+expandedSize(child, anchored), SizeLimit)
	}
	if node.Anchor != "" {
		anchored[node] = size
	}
	return size
}
