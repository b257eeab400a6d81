package document

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// looks is what an xlsx says of its cells besides their values. To tell that, excelize would load whole sheets and search their merged areas for each cell.
type looks struct {
	parts archive
	// content gives a part that excelize has expanded.
	content func(name string) []byte
	// sheets has the part of each sheet's name.
	sheets map[string]string
	// fonts has that of each cell format, and rich the shared strings that have runs. Both are nil if no font bears on the meaning.
	fonts []font
	rich  map[int]*node
}

func readLooks(parts archive, main string, book *excelize.File) (*looks, error) {
	l := &looks{parts: parts, sheets: map[string]string{}, content: func(name string) []byte {
		stored, _ := book.Pkg.Load(name)
		content, _ := stored.([]byte)
		return content
	}}
	root, err := parts.part(main)
	relations, relationsErr := parts.relations(main)
	styles, stylesErr := parts.part("xl/styles.xml")
	if err = cmp.Or(err, relationsErr, stylesErr); err != nil {
		return nil, err
	}
	links := index(relations, "Id")
	for _, sheet := range root.find("sheets").all("sheet") {
		l.sheets[sheet.attr("name")] = partName("xl", links[sheet.attr("id")])
	}
	fonts := styles.find("fonts").all("font")
	for _, format := range styles.find("cellXfs").all("xf") {
		if l.fonts = append(l.fonts, font{}); format.number("fontId") < len(fonts) {
			l.fonts[len(l.fonts)-1] = fontOf(fonts[format.number("fontId")])
		}
	}
	telling := slices.ContainsFunc(l.fonts, func(f font) bool { return f != font{} })
	for _, name := range append(slices.Collect(maps.Values(l.sheets)), sharedStrings) {
		telling = telling || slices.ContainsFunc(tellingRuns, func(sign string) bool { return bytes.Contains(l.content(name), []byte(sign)) })
	}
	if !telling {
		l.fonts = nil
		return l, nil
	}
	l.rich = map[int]*node{}
	count := 0
	return l, eachElement(l.content(sharedStrings), "si", func(item *node) bool {
		if item.find("r") != nil {
			l.rich[count] = item
		}
		count++
		return true
	})
}

const sharedStrings = "xl/sharedStrings.xml"

// tellingRuns has the signs of a run whose font bears on its meaning.
var tellingRuns = []string{`"superscript"`, `"subscript"`, "strike/>", "strike />", "strike>", `strike val="1`, `strike val="t`, `"Symbol"`, `"Wingdings`}

func fontOf(settings *node) font {
	position := settings.value("vertAlign")
	return newFont(cmp.Or(settings.value("name"), settings.value("rFont")), position == "superscript", position == "subscript", isOn(settings.find("strike")))
}

// eachElement streams those of a name until visit returns false.
func eachElement(content []byte, name string, visit func(*node) bool) error {
	for decoder := xml.NewDecoder(bytes.NewReader(content)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if start, isStart := token.(xml.StartElement); isStart && start.Name.Local == name {
			found := &node{}
			if err := decoder.DecodeElement(found, &start); err != nil || !visit(found) {
				return err
			}
		}
	}
}

var flatRow = regexp.MustCompile(`row r="(\d+)"[^>]* ht="0(?:\.0*)?"`)

// readLayout notes the rows without height, and the hidden columns and merged areas, which a sheet's part has before and after its cells.
func (l *looks) readLayout(s *sheet) error {
	content := l.content(l.sheets[s.name])
	if bytes.Contains(content, []byte(` ht="0`)) {
		for _, row := range flatRow.FindAllSubmatch(content, -1) {
			number, _ := strconv.Atoi(string(row[1]))
			s.hiddenRows[number-1] = true
		}
	}
	if start, end := bytes.Index(content, []byte("sheetData>")), bytes.LastIndex(content, []byte("sheetData>")); start < end {
		content = slices.Concat(content[:start], []byte("sheetData/>"), content[end+len("sheetData>"):])
	}
	return cmp.Or(eachElement(content, "col", func(columns *node) bool {
		width, err := strconv.ParseFloat(columns.attr("width"), 64)
		hidden := slices.Contains([]string{"1", "true"}, columns.attr("hidden")) || (err == nil && width == 0)
		for x := columns.number("min"); hidden && x <= min(columns.number("max"), excelize.MaxColumns); x++ {
			s.hiddenColumns[x-1] = true
		}
		return true
	}), eachElement(content, "mergeCell", func(merge *node) bool {
		first, last, _ := strings.Cut(merge.attr("ref"), ":")
		left, top, firstErr := excelize.CellNameToCoordinates(first)
		if right, bottom, lastErr := excelize.CellNameToCoordinates(last); firstErr == nil && lastErr == nil {
			s.merged = append(s.merged, area{top - 1, bottom - 1, left - 1, right - 1})
		}
		return true
	}))
}

// applyFonts marks what is raised or struck out in the cells that were read.
func (l *looks) applyFonts(s *sheet) error {
	if l.rich == nil {
		return nil
	}
	y, left := -1, len(s.rows)
	return eachElement(l.content(l.sheets[s.name]), "row", func(row *node) bool {
		if y = cmp.Or(row.number("r"), y+2) - 1; s.rows[y] == nil {
			return left > 0
		}
		x := -1
		for _, cell := range row.all("c") {
			column, _, _ := excelize.CellNameToCoordinates(cell.attr("r"))
			if x = max(column-1, x+1); s.rows[y][x] != "" {
				s.rows[y][x] = l.show(cell, s.rows[y][x])
			}
		}
		left--
		return true
	})
}

func (l *looks) show(cell *node, value string) string {
	var own font
	if format := cell.number("s"); format < len(l.fonts) {
		own = l.fonts[format]
	}
	runs := cell.find("is").all("r")
	if cell.attr("t") == "s" {
		at, _ := strconv.Atoi(cell.text("v"))
		runs = l.rich[at].all("r")
	}
	var text strings.Builder
	isPlain := true
	for _, run := range runs {
		used := own
		if settings := run.find("rPr"); settings != nil {
			used = fontOf(settings)
		}
		isPlain = isPlain && used == own
		text.WriteString(used.show(run.text("t")))
	}
	if isPlain {
		return own.show(value)
	}
	return text.String()
}

// writeTextBoxes writes the words of the shapes that lie over a sheet.
func (l *looks) writeTextBoxes(s *sheet, out *draft) error {
	name := l.sheets[s.name]
	relations, err := l.parts.relations(name)
	for _, relation := range relations {
		if path.Base(relation.attr("Type")) == "drawing" && err == nil {
			var drawing *node
			if drawing, err = l.parts.part(partName(path.Dir(name), relation)); err == nil {
				out.drawing(drawing)
			}
		}
	}
	return err
}
