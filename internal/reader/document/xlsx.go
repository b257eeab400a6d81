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
	// Asking about either of these loads a whole sheet, where rows can be streamed.
	hasMerges, hasBareFormulas bool
}

func readXLSX(file []byte, out *draft) error {
	opened, err := excelize.OpenReader(bytes.NewReader(file), bookOptions())
	if err != nil {
		return err
	}
	book := workbook{File: opened}
	// Programs other than spreadsheets save a formula without its result. An empty result has the type "str".
	bareFormula := regexp.MustCompile(`</f></c>|<c r="\w+"( s="\d+")?><f>[^<]*</f>(<v ?/>|<v></v>)`)
	for _, part := range opened.Pkg.Range {
		xml, _ := part.([]byte)
		book.hasMerges = book.hasMerges || bytes.Contains(xml, []byte("mergeCell "))
		book.hasBareFormulas = book.hasBareFormulas || (bytes.Contains(xml, []byte("</f>")) && bareFormula.Match(xml))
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
		values, err := rows.Columns()
		if err != nil {
			return err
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
