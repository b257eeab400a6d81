package document

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"strconv"
	"strings"
)

// maxLevel is the deepest level of a list, and of an outline, counted from 0.
const maxLevel = 8

// wordWriter writes WordprocessingML as HTML.
type wordWriter struct {
	*draft
	links, styles, lists, listFormats map[string]*node
	// counts has the number of the last item at each level of each list.
	counts map[string]*[maxLevel + 1]int
	// open has the tags of the lists around the current paragraph, and openList their id.
	open     []string
	openList string
}

func readDOCX(parts archive, main string, out *draft) (err error) {
	loaded := map[string]*node{}
	for _, name := range []string{main, "word/styles.xml", "word/numbering.xml"} {
		if loaded[name], err = parts.part(name); err != nil {
			return err
		}
	}
	body, numbering := loaded[main].find("body"), loaded["word/numbering.xml"]
	if body == nil {
		return errDamaged()
	}
	out.Kind = "docx"
	w := &wordWriter{
		draft: out, styles: index(loaded["word/styles.xml"].all("style"), "styleId"), counts: map[string]*[maxLevel + 1]int{},
		lists: index(numbering.all("num"), "numId"), listFormats: index(numbering.all("abstractNum"), "abstractNumId"),
	}
	if err := w.useLinks(parts, main); err != nil {
		return err
	}
	w.blocks(body)
	return cmp.Or(w.notes(parts, "footnote"), w.notes(parts, "endnote"))
}

func (w *wordWriter) useLinks(parts archive, name string) error {
	relations, err := parts.relations(name)
	w.links = index(relations, "Id")
	return err
}

func (w *wordWriter) notes(parts archive, kind string) error {
	name := "word/" + kind + "s.xml"
	root, err := parts.part(name)
	if err = cmp.Or(err, w.useLinks(parts, name)); err != nil {
		return err
	}
	for _, note := range root.all(kind) {
		// The others are separators.
		if cmp.Or(note.attr("type"), "normal") == "normal" {
			w.WriteString("<p>")
			w.text(noteMark(kind, note) + " ")
			w.children(note, func(paragraph *node) { w.children(paragraph, w.write); w.text(" ") })
			w.WriteString("</p>")
		}
	}
	return nil
}

func noteMark(kind string, note *node) string {
	return "(" + kind + " " + note.attr("id") + ")"
}

func (w *wordWriter) children(parent *node, write func(*node)) {
	for _, child := range parent.Children {
		if !w.Truncated {
			write(child)
		}
	}
}

// blocks writes a body, a cell or a text box, each of which has lists of its own.
func (w *wordWriter) blocks(parent *node) {
	outer, outerList := w.open, w.openList
	w.open = nil
	w.children(parent, w.write)
	w.closeLists(0)
	w.open, w.openList = outer, outerList
}

func (w *wordWriter) write(n *node) {
	switch name := n.XMLName.Local; name {
	case "del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr":
	case "p":
		w.paragraph(n)
	case "r":
		w.run(n)
	case "tbl":
		w.closeLists(0)
		w.table(n)
	case "txbxContent":
		w.blocks(n)
	case "t":
		w.text(n.Text)
	case "tab":
		w.text(" ")
	case "br", "cr":
		w.text("\n")
	case "noBreakHyphen":
		w.text("-")
	case "footnoteReference", "endnoteReference":
		w.text(" " + noteMark(strings.TrimSuffix(name, "Reference"), n))
	case "docPr":
		w.text(n.attr("descr"))
	case "hyperlink":
		fmt.Fprintf(w, `<a href="%s">`, html.EscapeString(w.links[n.attr("id")].attr("Target")))
		w.children(n, w.write)
		w.WriteString("</a>")
	default:
		w.children(n, w.write)
	}
}

func (w *wordWriter) run(run *node) {
	isOn := func(property string) bool {
		setting := run.find("rPr", property)
		return setting != nil && !slices.Contains([]string{"0", "false", "off"}, setting.attr("val"))
	}
	if isOn("vanish") {
		return
	}
	closing := ""
	for _, property := range []string{"b", "i", "strike"} {
		if isOn(property) {
			fmt.Fprintf(w, "<%s>", property)
			closing = "</" + property + ">" + closing
		}
	}
	if run.value("rPr", "vertAlign") == "superscript" {
		w.WriteString("<sup>")
		closing = "</sup>" + closing
	}
	w.children(run, w.write)
	w.WriteString(closing)
}

// setting is a paragraph's own, or else that of its style or of one that the style is based on.
func (w *wordWriter) setting(paragraph *node, names ...string) string {
	const maxAncestors = 10
	value, style := paragraph.find("pPr").value(names...), w.styles[paragraph.value("pPr", "pStyle")]
	for range maxAncestors {
		value, style = cmp.Or(value, style.find("pPr").value(names...)), w.styles[style.value("basedOn")]
	}
	return value
}

// headingLevel is 0 for a paragraph that is none.
func (w *wordWriter) headingLevel(paragraph *node) int {
	// A style's id is in the author's language, but the name of a built-in one is in English.
	id := paragraph.value("pPr", "pStyle")
	name := strings.ToLower(cmp.Or(w.styles[id].value("name"), id))
	if number, ok := strings.CutPrefix(name, "heading"); ok {
		if level, err := strconv.Atoi(strings.TrimSpace(number)); err == nil {
			return level
		}
	}
	if level, err := strconv.Atoi(w.setting(paragraph, "outlineLvl")); err == nil && level <= maxLevel {
		return level + 1
	}
	if name == "title" {
		return 1
	}
	return 0
}

func (w *wordWriter) paragraph(paragraph *node) {
	heading, list := w.headingLevel(paragraph), cmp.Or(w.setting(paragraph, "numPr", "numId"), "0")
	if heading <= 0 && list != "0" {
		level, _ := strconv.Atoi(w.setting(paragraph, "numPr", "ilvl"))
		w.startItem(list, min(max(level, 0), maxLevel))
		w.children(paragraph, w.write)
		return
	}
	tag := "p"
	if heading > 0 {
		tag = "h" + strconv.Itoa(min(heading, 6))
	}
	w.closeLists(0)
	fmt.Fprintf(w, "<%s>", tag)
	w.children(paragraph, w.write)
	fmt.Fprintf(w, "</%s>", tag)
}

func (w *wordWriter) startItem(list string, level int) {
	format := index(w.listFormats[w.lists[list].value("abstractNumId")].all("lvl"), "ilvl")[strconv.Itoa(level)]
	tag := "ol"
	if kind := format.value("numFmt"); kind == "" || kind == "bullet" || kind == "none" {
		tag = "ul"
	}
	if w.counts[list] == nil {
		w.counts[list] = new([maxLevel + 1]int)
	}
	counts := w.counts[list]
	counts[level]++
	clear(counts[level+1:])

	if w.closeLists(level + 1); len(w.open) > level && (w.open[level] != tag || (level == 0 && tag == "ol" && list != w.openList)) {
		w.closeLists(level)
	}
	if len(w.open) <= level {
		first, _ := strconv.Atoi(cmp.Or(format.value("start"), "1"))
		fmt.Fprintf(w, `<%s start="%d">`, tag, first+counts[level]-1)
		// Levels that were skipped have no tag.
		w.open = append(append(w.open, make([]string, level-len(w.open))...), tag)
	}
	if level == 0 {
		w.openList = list
	}
	w.WriteString("<li>")
}

func (w *wordWriter) closeLists(keep int) {
	for ; len(w.open) > keep; w.open = w.open[:len(w.open)-1] {
		if tag := w.open[len(w.open)-1]; tag != "" {
			fmt.Fprintf(w, "</%s>", tag)
		}
	}
}

// wordCell is a cell with the rows and columns that it spans.
type wordCell struct {
	*node
	across, down int
}

// mergeCells folds each cell that continues the one above it into that one.
func mergeCells(rows []*node) [][]*wordCell {
	grid, above := make([][]*wordCell, len(rows)), map[int]*wordCell{}
	for y, row := range rows {
		x, _ := strconv.Atoi(row.value("trPr", "gridBefore"))
		if x > 0 {
			grid[y] = append(grid[y], &wordCell{&node{}, x, 1})
		}
		for _, cell := range row.all("tc") {
			across, _ := strconv.Atoi(cell.value("tcPr", "gridSpan"))
			if merge := cell.find("tcPr", "vMerge"); merge != nil && merge.attr("val") != "restart" && above[x] != nil {
				above[x].down++
			} else {
				above[x] = &wordCell{cell, max(across, 1), 1}
				grid[y] = append(grid[y], above[x])
			}
			x += max(across, 1)
		}
	}
	return grid
}

// table takes the first row for the header, since few authors mark one.
func (w *wordWriter) table(table *node) {
	rows := slices.DeleteFunc(table.all("tr"), func(row *node) bool { return row.find("trPr", "del") != nil })
	headerRows := 1
	w.WriteString("<table>")
	for y, cells := range mergeCells(rows) {
		w.WriteString("<tr>")
		tag := "td"
		if len(rows) > 1 && (y < headerRows || rows[y].find("trPr", "tblHeader") != nil) {
			tag = "th"
		}
		for _, cell := range cells {
			if y == 0 && cell.down < len(rows) {
				headerRows = max(headerRows, cell.down)
			}
			fmt.Fprintf(w, `<%s colspan="%d" rowspan="%d">`, tag, cell.across, cell.down)
			w.blocks(cell.node)
		}
	}
	w.WriteString("</table>")
}
