package document

import (
	"bytes"
	"cmp"
	"maps"
	"regexp"
	"slices"

	"github.com/xuri/excelize/v2"

	"apimemcp/internal/read/markup"
)

// bookOptions keep a workbook out of temporary files. Excel shows its short date in the
// reader's locale, so we choose the form that cannot be misread.
func bookOptions() excelize.Options {
	return excelize.Options{UnzipSizeLimit: maxExpandedBytes, UnzipXMLSizeLimit: maxExpandedBytes, ShortDatePattern: "yyyy-mm-dd"}
}

type workbook struct {
	*excelize.File
	// Asking about any of these loads a whole sheet, where rows can be streamed.
	hasMerges, hasBareFormulas, hasHiddenColumns, hasRaisedText bool
}

func readXLSX(file []byte, out *draft) error {
	opened, err := excelize.OpenReader(bytes.NewReader(file), bookOptions())
	if err != nil {
		return err
	}
	book := workbook{File: opened}
	// Programs other than spreadsheets save a formula without its result. An empty result has the type "str".
	bareFormula := regexp.MustCompile(`</f></c>|<c r="\w+"( s="\d+")?><f>[^<]*</f>(<v ?/>|<v></v>)`)
	hiddenColumn := regexp.MustCompile(`col [^>]*hidden=["'](1|true)`)
	for _, part := range opened.Pkg.Range {
		xml, _ := part.([]byte)
		book.hasMerges = book.hasMerges || bytes.Contains(xml, []byte("mergeCell "))
		book.hasBareFormulas = book.hasBareFormulas || (bytes.Contains(xml, []byte("</f>")) && bareFormula.Match(xml))
		book.hasHiddenColumns = book.hasHiddenColumns || hiddenColumn.Match(xml)
		book.hasRaisedText = book.hasRaisedText || bytes.Contains(xml, []byte(`"superscript"`))
	}
	out.Kind = "xlsx"
	writer := &bookWriter{draft: out}
	for _, name := range book.GetSheetList() {
		current := newSheet(name)
		if err := book.readRows(current, writer); err != nil {
			return err
		}
		if book.hasMerges && current.cells > 0 {
			if err := book.readMerges(current); err != nil {
				return err
			}
		}
		if err := cmp.Or(book.readVisibility(current), book.readComments(current)); err != nil {
			return err
		}
		writer.write(current)
	}
	return nil
}

func (b workbook) readRows(s *sheet, writer *bookWriter) error {
	rows, err := b.Rows(s.name)
	if err != nil {
		return err
	}
	for y := 0; writer.hasRoom(s) && rows.Next(); y++ {
		hidden := rows.GetRowOpts().Hidden
		values, err := rows.Columns()
		if err != nil {
			return err
		}
		if hidden && values != nil {
			s.hiddenRows[y] = true
		}
		for x, value := range values {
			if value == "" && b.hasBareFormulas {
				value = b.formula(s.name, y, x)
			} else if value != "" && b.hasRaisedText {
				value = cmp.Or(b.raisedText(s.name, y, x), value)
			}
			s.set(y, x, value)
		}
	}
	return rows.Close()
}

// formula stands in for a result that was not saved.
func (b workbook) formula(sheet string, y, x int) string {
	cell, _ := excelize.CoordinatesToCellName(x+1, y+1)
	formula, _ := b.GetCellFormula(sheet, cell)
	if formula != "" {
		return "=" + formula
	}
	return ""
}

// raisedText is a cell's text with its exponents marked, or empty if it has none.
func (b workbook) raisedText(sheet string, y, x int) string {
	cell, _ := excelize.CoordinatesToCellName(x+1, y+1)
	runs, _ := b.GetCellRichText(sheet, cell)
	text, raised := "", false
	for _, run := range runs {
		if run.Font != nil && run.Font.VertAlign == "superscript" && markup.IsExponent(run.Text) {
			text, raised = text+"^", true
		}
		text += run.Text
	}
	if !raised {
		return ""
	}
	return text
}

func (b workbook) readVisibility(s *sheet) error {
	visible, err := b.GetSheetVisible(s.name)
	if s.hidden = !visible; !b.hasHiddenColumns {
		return err
	}
	for _, x := range s.columns(slices.Collect(maps.Keys(s.rows))) {
		name, _ := excelize.ColumnNumberToName(x + 1)
		visible, columnErr := b.GetColVisible(s.name, name)
		s.hiddenColumns[x], err = !visible, cmp.Or(err, columnErr)
	}
	return err
}

func (b workbook) readComments(s *sheet) error {
	comments, err := b.GetComments(s.name)
	for _, note := range comments {
		for _, run := range note.Paragraph {
			note.Text += run.Text
		}
		if x, y, err := excelize.CellNameToCoordinates(note.Cell); err == nil {
			s.set(y-1, x-1, s.rows[y-1][x-1]+" "+comment(note.Text))
		}
	}
	return err
}

func (b workbook) readMerges(s *sheet) error {
	merges, err := b.GetMergeCells(s.name, true)
	for _, merge := range merges {
		left, top, startErr := excelize.CellNameToCoordinates(merge.GetStartAxis())
		right, bottom, endErr := excelize.CellNameToCoordinates(merge.GetEndAxis())
		err = cmp.Or(err, startErr, endErr)
		s.merged = append(s.merged, area{top - 1, bottom - 1, left - 1, right - 1})
	}
	return err
}
