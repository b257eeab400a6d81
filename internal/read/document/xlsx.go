package document

import (
	"bytes"
	"cmp"
	"regexp"

	"github.com/xuri/excelize/v2"
)

// bookOptions keep a workbook out of temporary files. Excel shows its short date in the
// reader's locale, so we choose the form that cannot be misread.
func bookOptions() excelize.Options {
	return excelize.Options{UnzipSizeLimit: maxExpandedBytes, UnzipXMLSizeLimit: maxExpandedBytes, ShortDatePattern: "yyyy-mm-dd"}
}

type workbook struct {
	*excelize.File
	// Asking for a formula loads a whole sheet, where rows can be streamed.
	hasBareFormulas bool
}

func readXLSX(file []byte, parts archive, main string, out *draft) error {
	opened, err := excelize.OpenReader(bytes.NewReader(file), bookOptions())
	if err != nil {
		return err
	}
	looks, err := readLooks(parts, main, opened)
	if err != nil {
		return err
	}
	// Programs other than spreadsheets save a formula without its result. An empty result has the type "str".
	bareFormula := regexp.MustCompile(`</f></c>|<c r="\w+"( s="\d+")?><f>[^<]*</f>(<v ?/>|<v></v>)`)
	out.Kind = "xlsx"
	writer := &bookWriter{draft: out}
	for _, name := range opened.GetSheetList() {
		current, content := newSheet(name), looks.content(looks.sheets[name])
		book := workbook{opened, bytes.Contains(content, []byte("</f>")) && bareFormula.Match(content)}
		visible, err := book.GetSheetVisible(name)
		current.hidden = !visible
		if err := cmp.Or(err, looks.readLayout(current), book.readRows(current, writer), looks.applyFonts(current), book.readComments(current)); err != nil {
			return err
		}
		writer.write(current)
		if err := looks.writeTextBoxes(current, out); err != nil {
			return err
		}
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

func (b workbook) readComments(s *sheet) error {
	comments, err := b.GetComments(s.name)
	for _, note := range comments {
		for _, run := range note.Paragraph {
			note.Text += run.Text
		}
		if x, y, err := excelize.CellNameToCoordinates(note.Cell); err == nil {
			s.addComment(y-1, x-1, note.Text)
		}
	}
	return err
}
