package document

import (
	"cmp"
	"fmt"
	"html"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

// wordWriter writes WordprocessingML as HTML.
type wordWriter struct {
	*draft
	parts archive
	// read has the names of the linked parts that were read, and err the first failure to read one.
	read                              map[string]bool
	err                               error
	links, styles, lists, listFormats map[string]*node
	// counts has the number of the last item at each level of each list.
	counts map[string]*[maxLevel + 1]int
	// open has the tags of the lists around the current paragraph, and openList their id.
	open     []string
	openList string
	// current is the paragraph that is being written, and fields those that have begun and not ended.
	current *node
	fields  []*wordField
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
		draft: out, parts: parts, read: map[string]bool{},
		styles: index(loaded["word/styles.xml"].all("style"), "styleId"), counts: map[string]*[maxLevel + 1]int{},
		lists: index(numbering.all("num"), "numId"), listFormats: index(numbering.all("abstractNum"), "abstractNumId"),
	}
	if err := w.useLinks(main); err != nil {
		return err
	}
	w.followListStyles()
	w.blocks(body)
	return cmp.Or(w.margins(), w.notes("footnote"), w.notes("endnote"), w.notes("comment"), w.err)
}

// linked reads the part that a relation leads to. It is empty the second time, so that a small file cannot repeat a large part.
func (w *wordWriter) linked(id string) *node {
	name := partName("word", w.links[id])
	if w.links[id] == nil || w.read[name] {
		return &node{}
	}
	root, err := w.parts.part(name)
	w.read[name], w.err = true, cmp.Or(w.err, err)
	return cmp.Or(root, &node{})
}

// margins writes each page header and footer once.
func (w *wordWriter) margins() error {
	links := w.links
	for _, id := range slices.Sorted(maps.Keys(links)) {
		if kind := path.Base(links[id].attr("Type")); kind == "header" || kind == "footer" {
			w.links = links
			root := w.linked(id)
			if err := w.useLinks(partName("word", links[id])); err != nil {
				return err
			}
			if root.hasText() {
				w.aside("("+kind+")", root)
			}
		}
	}
	return nil
}

// aside writes what stands outside the body as one paragraph.
func (w *wordWriter) aside(mark string, content *node) {
	w.WriteString("<p>")
	w.text(mark + " ")
	w.children(content, func(paragraph *node) { w.children(paragraph, w.write); w.text(" ") })
	w.WriteString("</p>")
}

func (w *wordWriter) useLinks(name string) error {
	relations, err := w.parts.relations(name)
	w.links = index(relations, "Id")
	return err
}

func (w *wordWriter) notes(kind string) error {
	name := "word/" + kind + "s.xml"
	root, err := w.parts.part(name)
	if err = cmp.Or(err, w.useLinks(name)); err != nil {
		return err
	}
	for _, note := range root.all(kind) {
		// The others are separators.
		if cmp.Or(note.attr("type"), "normal") == "normal" {
			w.aside(noteMark(kind, note), note)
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
	case "sym", "symEx":
		w.text(symbol(n))
	case "oMath":
		w.equation(n)
	case "ffData":
		w.field(n)
	case "fldChar", "instrText":
		w.fieldPart(n)
	case "altChunk":
		w.closeLists(0)
		w.chunk(n.attr("id"))
	case "OLEObject":
		w.text(" " + embeddedObject + " ")
	case "textpath":
		w.text(n.attr("string"))
	case "ruby":
		w.children(cmp.Or(n.find("rubyBase"), &node{}), w.write)
		w.text("(")
		w.children(cmp.Or(n.find("rt"), &node{}), w.write)
		w.text(")")
	case "chart", "relIds":
		w.drawing(w.linked(cmp.Or(n.attr("dm"), n.attr("id"))))
	case "tab", "ptab":
		w.text(" ")
	case "br", "cr":
		w.text("\n")
	case "noBreakHyphen":
		w.text("-")
	case "footnoteReference", "endnoteReference", "commentReference":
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

// field writes the state of a form's box or list, which no run holds.
func (w *wordWriter) field(data *node) {
	if box := data.find("checkBox"); box != nil {
		w.text(checkbox(isOn(cmp.Or(box.find("checked"), box.find("default")))))
	}
	chosen, _ := strconv.Atoi(cmp.Or(data.value("ddList", "result"), data.value("ddList", "default")))
	if entries := data.find("ddList").all("listEntry"); chosen >= 0 && chosen < len(entries) {
		w.text(entries[chosen].attr("val"))
	}
}

func isOn(setting *node) bool {
	return setting != nil && !slices.Contains([]string{"0", "false", "off"}, setting.attr("val"))
}

func (w *wordWriter) run(run *node) {
	setting := func(name string) *node { return w.inherited(run, "r", name) }
	// A heading's style also makes it bold, which its tag says already.
	means := func(name string) bool {
		return isOn(cmp.Or(setting(name), w.styled(w.current.value("pPr", "pStyle"), "rPr", name)))
	}
	if means("vanish") {
		return
	}
	closing, position := "", setting("vertAlign").attr("val")
	// Some authors lift an exponent by hand. The unit is half a point.
	const leastLift, longestExponent = 4, 4
	if setting("position").number("val") >= leastLift && len(run.text("t")) <= longestExponent && run.find("t") != nil {
		position = "superscript"
	}
	open := func(tag string, wanted bool) {
		if wanted {
			fmt.Fprintf(w, "<%s>", tag)
			closing = "</" + tag + ">" + closing
		}
	}
	open("b", isOn(setting("b")))
	open("i", isOn(setting("i")))
	open("strike", means("strike") || means("dstrike"))
	open("sup", position == "superscript")
	open("sub", position == "subscript")
	w.children(run, func(child *node) {
		if child.XMLName.Local == "t" {
			child.Text = inFont(setting("rFonts").attr("ascii"), child.Text)
		}
		w.write(child)
	})
	w.WriteString(closing)
}

// inherited is a setting of a paragraph (kind p) or a run (r): its own, or else that of its style.
func (w *wordWriter) inherited(n *node, kind string, names ...string) *node {
	if found := n.find(kind + "Pr").find(names...); found != nil {
		return found
	}
	return w.styled(n.value(kind+"Pr", kind+"Style"), kind+"Pr", names...)
}

// styled is a setting of a style, or of one that it is based on.
func (w *wordWriter) styled(id, group string, names ...string) (found *node) {
	const maxAncestors = 10
	for i, style := 0, w.styles[id]; i < maxAncestors && found == nil && style != nil; i++ {
		found, style = style.find(group).find(names...), w.styles[style.value("basedOn")]
	}
	return found
}

func (w *wordWriter) setting(paragraph *node, names ...string) string {
	return w.inherited(paragraph, "p", names...).attr("val")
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
	defer func(outer *node) { w.current = outer }(w.current)
	w.current = paragraph
	heading, numbered := w.headingLevel(paragraph), w.count(paragraph)
	if heading <= 0 && numbered != nil {
		w.startItem(numbered)
		w.children(paragraph, w.write)
		return
	}
	tag := "p"
	if heading > 0 {
		tag = "h" + strconv.Itoa(min(heading, 6))
	}
	w.closeLists(0)
	if fmt.Fprintf(w, "<%s>", tag); numbered != nil {
		w.text(numbered.label + " ")
	}
	w.children(paragraph, w.write)
	fmt.Fprintf(w, "</%s>", tag)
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
