package document

import (
	"bytes"
	"cmp"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/richardlehane/mscfb"
	"github.com/xuri/excelize/v2"
)

// legacyBook is an Excel 97-2003 workbook.
type legacyBook struct {
	strings []richText
	// fontOf has the index in fonts of each cell format.
	fonts  []font
	fontOf []int
	// formatOf has the number format of each cell format, and codes those that are not built in.
	formatOf []int
	codes    map[int]string
	// scratch formats numbers, so that they read as in an xlsx. styles has its style for each number format.
	scratch *excelize.File
	styles  map[int]int
	err     error
}

func readXLS(file []byte, out *draft) error {
	stream, err := workbookStream(file)
	if err != nil {
		return err
	}
	book := &legacyBook{codes: map[int]string{}, scratch: excelize.NewFile(bookOptions()), styles: map[int]int{}}
	var sheets []*record
	for r := range substream(stream) {
		switch r.kind {
		case recordBOF:
			if biff8 := 0x0600; r.int(2) != biff8 {
				return errOtherKind()
			}
		case recordFilePass:
			return errEncrypted()
		case recordBoundSheet:
			sheets = append(sheets, r)
		default:
			book.readGlobal(r)
		}
	}
	out.Kind = "xls"
	writer := &bookWriter{draft: out}
	for _, r := range sheets {
		offset, visibility, isWorksheet, name := r.int(4), r.int(1), r.int(1) == 0, r.text(1)
		if isWorksheet {
			current := newSheet(name)
			current.hidden = visibility&3 != 0
			texts := book.readSheet(current, stream[offset:], writer)
			writer.write(current)
			for _, text := range texts {
				out.element("p", text)
			}
		}
	}
	return book.err
}

func workbookStream(file []byte) ([]byte, error) {
	compound, err := mscfb.New(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	for _, entry := range compound.File {
		switch {
		case len(entry.Path) > 0:
		case entry.Name == "Workbook":
			return io.ReadAll(io.LimitReader(entry, int64(len(file))))
		case entry.Name == "EncryptedPackage":
			return nil, errEncrypted()
		}
	}
	return nil, errOtherKind()
}

func (b *legacyBook) readGlobal(r *record) {
	switch r.kind {
	case recordDate1904:
		b.err = b.scratch.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(r.int(2) == 1)})
	case recordFormat:
		id := r.int(2)
		b.codes[id] = r.text(2)
	case recordXF:
		b.fontOf, b.formatOf = append(b.fontOf, r.int(2)), append(b.formatOf, r.int(2))
	case recordFont:
		const struck, raised, lowered = 8, 1, 2
		_, flags, _, position, _, name := r.int(2), r.int(2), r.int(4), r.int(2), r.int(4), r.text(1)
		// No font has the index 4.
		if b.fonts = append(b.fonts, newFont(name, position == raised, position == lowered, flags&struck != 0)); len(b.fonts) == 4 {
			b.fonts = append(b.fonts, font{})
		}
	case recordSST:
		r.skip(4)
		for count := r.int(4); len(b.strings) < count && r.hasMore(); {
			b.strings = append(b.strings, r.richText(2, b.fontAt))
		}
	}
}

func (b *legacyBook) fontAt(index int) font {
	if index < len(b.fonts) {
		return b.fonts[index]
	}
	return font{}
}

// cellFont is that of a cell format.
func (b *legacyBook) cellFont(format int) font {
	if format < len(b.fontOf) {
		return b.fontAt(b.fontOf[format])
	}
	return font{}
}

// readSheet returns the words of its text boxes.
func (b *legacyBook) readSheet(s *sheet, stream []byte, writer *bookWriter) (texts []string) {
	// The text that a formula gives comes in a record of its own, for the cell before it.
	var y, x int
	// boxes has the words of each drawn object by its id. They too come in a record of their own.
	boxes, object := map[int]string{}, 0
	for r := range substream(stream) {
		if !writer.hasRoom(s) {
			break
		}
		switch r.kind {
		case recordString:
			s.set(y, x, r.text(2))
		case recordObj:
			r.skip(6)
			object = r.int(2)
		case recordTxO:
			boxes[object] = r.boxText()
		case recordNote:
			row, column, _, id := r.int(2), r.int(2), r.int(2), r.int(2)
			s.addComment(row, column, boxes[id])
			delete(boxes, id)
		case recordRow:
			const hidden = 0x20
			row := r.int(2)
			r.skip(10)
			s.hiddenRows[row] = r.int(1)&hidden != 0
		case recordColInfo:
			const lastColumn = 255
			first, last, width, _, flags := r.int(2), r.int(2), r.int(2), r.int(2), r.int(1)
			for column := first; column <= min(last, lastColumn); column++ {
				s.hiddenColumns[column] = flags&1 != 0 || width == 0
			}
		case recordMergeCells:
			for range r.int(2) {
				s.merged = append(s.merged, area{r.int(2), r.int(2), r.int(2), r.int(2)})
			}
		case recordMulRK:
			const entryBytes = 6
			for y, x = r.int(2), r.int(2); len(r.data) >= entryBytes; x++ {
				s.set(y, x, b.number(r.int(2), r.rk()))
			}
		case recordLabelSST, recordLabel, recordNumber, recordRK, recordBoolErr, recordFormula:
			y, x = r.int(2), r.int(2)
			s.set(y, x, b.value(r))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(boxes)) {
		texts = append(texts, boxes[id])
	}
	return texts
}

func (b *legacyBook) value(r *record) string {
	format := r.int(2)
	switch r.kind {
	case recordLabelSST:
		text := b.strings[r.int(4)]
		return b.cellFont(format).show(text.head) + text.rest
	case recordLabel:
		return b.cellFont(format).show(r.text(2))
	case recordRK:
		return b.number(format, r.rk())
	case recordBoolErr:
		return logical(r.int(1), r.int(1) == 1)
	}
	bits := r.uint(8)
	if r.kind == recordNumber || bits>>48 != 0xffff {
		return b.number(format, math.Float64frombits(bits))
	}
	const isBoolean, isError = 1, 2
	if kind := byte(bits); kind == isBoolean || kind == isError {
		return logical(int(byte(bits>>16)), kind == isError)
	}
	return ""
}

func logical(value int, isError bool) string {
	if isError {
		return map[int]string{0x00: "#NULL!", 0x07: "#DIV/0!", 0x0f: "#VALUE!", 0x17: "#REF!", 0x1d: "#NAME?", 0x24: "#NUM!", 0x2a: "#N/A"}[value]
	}
	if value == 0 {
		return "FALSE"
	}
	return "TRUE"
}

func (b *legacyBook) number(cellFormat int, number float64) string {
	const sheet, cell = "Sheet1", "A1"
	id := b.formatOf[cellFormat]
	style, known := b.styles[id]
	if !known {
		wanted := &excelize.Style{NumFmt: id}
		if code := b.codes[id]; code != "" {
			wanted = &excelize.Style{CustomNumFmt: &code}
		}
		// A format that is refused leaves the style that shows the number as it is.
		style, _ = b.scratch.NewStyle(wanted)
		b.styles[id] = style
	}
	b.err = cmp.Or(b.err, b.scratch.SetCellFloat(sheet, cell, number, -1, 64), b.scratch.SetCellStyle(sheet, cell, cell, style))
	text, err := b.scratch.GetCellValue(sheet, cell)
	b.err = cmp.Or(b.err, err)
	return b.cellFont(cellFormat).show(text)
}
