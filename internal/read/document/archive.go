package document

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"apimemcp/internal/read/messages"
	"apimemcp/runtime/fault"
)

const (
	maxExpandedBytes = 256 << 20
	// Past largeBytes, an archive may expand only maxRatio times. Real ones stay under a third of that.
	largeBytes = 16 << 20
	maxRatio   = 100
)

// archive is an Office Open XML package.
type archive struct{ *zip.Reader }

func readArchive(file []byte, out *draft) error {
	opened, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return err
	}
	// archive/zip yields no more than an entry declares, so the sum can be trusted.
	limit, expanded := uint64(min(max(len(file)*maxRatio, largeBytes), maxExpandedBytes)), uint64(0)
	for _, entry := range opened.File {
		if expanded += min(entry.UncompressedSize64, limit+1); expanded > limit {
			return messages.Fault(fault.TooLarge, "document.bomb", messages.Values{"MB": limit >> 20})
		}
	}
	parts := archive{opened}
	relations, err := parts.relations("")
	if err != nil {
		return err
	}
	for _, relation := range relations {
		if path.Base(relation.attr("Type")) != "officeDocument" {
			continue
		}
		switch main := strings.TrimPrefix(relation.attr("Target"), "/"); {
		case path.Dir(main) == "word":
			return readDOCX(parts, main, out)
		case path.Dir(main) == "xl" && path.Ext(main) == ".xml":
			return readXLSX(file, parts, main, out)
		}
	}
	return errOtherKind()
}

// part is empty if the archive lacks it.
func (a archive) part(name string) (*node, error) {
	root := &node{}
	file, err := a.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return root, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	return root, xml.NewDecoder(file).Decode(root)
}

// partName is where a relation of a part in a folder leads.
func partName(folder string, relation *node) string {
	if name, isAbsolute := strings.CutPrefix(relation.attr("Target"), "/"); isAbsolute {
		return name
	}
	return path.Join(folder, relation.attr("Target"))
}

// relations are those of a part, or with no name of the package.
func (a archive) relations(name string) ([]*node, error) {
	folder, base := path.Split(name)
	root, err := a.part(folder + "_rels/" + base + ".rels")
	if err != nil {
		return nil, err
	}
	return root.Children, nil
}

// node is an XML element. Its methods take local names, and treat a nil node as an empty one.
type node struct {
	XMLName  xml.Name
	Attrs    []xml.Attr `xml:",any,attr"`
	Text     string     `xml:",chardata"`
	Children []*node    `xml:",any"`
}

func (n *node) attr(name string) string {
	if n != nil {
		for _, attr := range n.Attrs {
			if attr.Name.Local == name {
				return attr.Value
			}
		}
	}
	return ""
}

// number is 0 for an attribute that is no count.
func (n *node) number(name string) int {
	number, _ := strconv.Atoi(n.attr(name))
	return max(number, 0)
}

// text is that of a child.
func (n *node) text(name string) string {
	if child := n.find(name); child != nil {
		return child.Text
	}
	return ""
}

// find follows the first child of each name.
func (n *node) find(names ...string) *node {
	if n == nil || len(names) == 0 {
		return n
	}
	for _, child := range n.Children {
		if child.XMLName.Local == names[0] {
			return child.find(names[1:]...)
		}
	}
	return nil
}

// value is the val attribute, which holds nearly every setting in Word's XML.
func (n *node) value(names ...string) string {
	return n.find(names...).attr("val")
}

func (n *node) hasText() bool {
	return (n.XMLName.Local == "t" && strings.TrimSpace(n.Text) != "") || slices.ContainsFunc(n.Children, (*node).hasText)
}

// all lists the children of a name, also those that a content control wraps.
func (n *node) all(name string) (matching []*node) {
	if n == nil {
		return nil
	}
	for _, child := range n.Children {
		switch child.XMLName.Local {
		case name:
			matching = append(matching, child)
		case "sdt", "sdtContent", "customXml":
			matching = append(matching, child.all(name)...)
		}
	}
	return matching
}

func index(nodes []*node, key string) map[string]*node {
	byKey := make(map[string]*node, len(nodes))
	for _, n := range nodes {
		byKey[n.attr(key)] = n
	}
	return byKey
}
