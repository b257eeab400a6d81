package document

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/fault"
)

func read(t *testing.T, file []byte) *Document {
	t.Helper()
	if !Recognizes(file, "") {
		t.Fatal("not recognized")
	}
	document, err := Read(t.Context(), file, Options{URL: "http://site.test/"})
	if err != nil {
		t.Fatal(err)
	}
	return document
}

func (d *Document) is(t *testing.T, info Info, text string) {
	t.Helper()
	if !reflect.DeepEqual(d.Info, info) || d.Text != text {
		t.Errorf("got %+v\n%q\nwant %+v\n%q", d.Info, d.Text, info, text)
	}
}

func TestPDF(t *testing.T) {
	t.Parallel()
	document := read(t, testsite.PDF("# Not a heading", "", "The end"))
	document.is(t, Info{Kind: "pdf", Pages: 3}, "## Page 1 of 3\n\n\\# Not a heading\n\n## Page 2 of 3\n\n## Page 3 of 3\n\nThe end")
	if len(document.Warnings) != 1 || !strings.Contains(document.Warnings[0], "1 of the 3 pages") {
		t.Error(document.Warnings)
	}

	long := read(t, testsite.PDF(slices.Repeat([]string{"x"}, maxPages+1)...))
	if !long.Truncated || !strings.HasSuffix(long.Text, "Page 2000 of 2001\n\nx") || !strings.Contains(long.Warnings[0], "2000 pages") {
		t.Error(long.Info, long.Warnings)
	}
	if _, err := Read(t.Context(), testsite.PDF("x")[:30], Options{}); fault.CodeOf(err) != fault.Unsupported {
		t.Errorf("a cut file gives %v", err)
	}
}

func TestDOCX(t *testing.T) {
	t.Parallel()
	paragraph := func(settings, text string) string {
		return "<p><pPr>" + settings + "</pPr><r><t>" + text + "</t></r></p>"
	}
	cell := func(settings, text string) string {
		return "<tc><tcPr>" + settings + "</tcPr>" + paragraph("", text) + "</tc>"
	}
	const step = `<pStyle val="Steps"/>`
	body := paragraph(`<pStyle val="Titre2"/>`, "Thé") +
		`<p><r><rPr><b/></rPr><t>Bo</t></r><r><rPr><b/><i val="0"/></rPr><t>ld</t></r><del><r><delText>old</delText></r></del><ins><r><t> &lt;new&gt; ` +
		`</t></r></ins>` +
		`<hyperlink r:id="r1"><r><t>link</t></r></hyperlink><r><footnoteReference id="1"/></r></p>` +
		paragraph(step, "Boil") + paragraph(step+`<numPr><ilvl val="1"/></numPr>`, "gently") + paragraph("", "Wait.") + paragraph(step, "Pour") +
		"<tbl><tr>" + cell("", "Kind") + cell(`<gridSpan val="2"/>`, "Price") + "</tr>" +
		"<tr>" + cell(`<vMerge val="restart"/>`, "a|b") + cell("", "1") + cell("", "2") + "</tr><tr>" + cell("<vMerge/>", "") + cell("", "3") + cell("", "4") +
		"</tr></tbl>"
	read(t, docxOf(body)).is(t, Info{Kind: "docx"}, "## Thé\n\n**Bold** &lt;new&gt; [link](http://other.test/a?b=1&c) (footnote 1)\n\n"+
		"1. Boil\n   \n   - gently\n\nWait.\n\n2. Pour\n\n"+
		"| Kind | Price | Price |\n| --- | --- | --- |\n| a\\|b | 1 | 2 |\n| a\\|b | 3 | 4 |\n\n(footnote 1) Aside.")
}

func xlsxOf(t *testing.T, fill func(*excelize.File)) []byte {
	book := excelize.NewFile()
	fill(book)
	file, err := book.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestXLSX(t *testing.T) {
	t.Parallel()
	file := xlsxOf(t, func(book *excelize.File) {
		_, _ = book.NewSheet("Vide")
		for cell, row := range map[string][]any{"B1": {"Report"}, "B3": {"Kind", "Day", nil, "Share"}, "B4": {"a|b", 45000, nil, 0.256}, "C5": {45001}} {
			_ = book.SetSheetRow("Sheet1", cell, &row)
		}
		for column, format := range map[string]int{"C": 14, "E": 10} {
			style, _ := book.NewStyle(&excelize.Style{NumFmt: format})
			_ = book.SetCellStyle("Sheet1", column+"4", column+"5", style)
		}
		_ = book.SetCellFormula("Sheet1", "E5", "1-E4")
		_ = book.MergeCell("Sheet1", "B4", "B5")
	})
	read(t, file).is(t, Info{Kind: "xlsx", Sheets: []string{"Sheet1", "Vide"}},
		"## Sheet1\n\nReport\n\n| Kind | Day | Share |\n| --- | --- | --- |\n| a\\|b | 2023-03-15 | 25.60% |\n| a\\|b | 2023-03-16 | =1-E4 |\n\n## Vide")
}

func TestASparseSheetStopsAtTheLimit(t *testing.T) {
	t.Parallel()
	diagonal := newSheet("Diagonal")
	for i := range 1000 {
		diagonal.set(i, i, "x")
	}
	out := &draft{}
	(&bookWriter{draft: out}).write(diagonal)
	if rows := strings.Count(out.String(), "<tr>"); rows != maxCells/1000 || !out.Truncated || !strings.Contains(out.Warnings[0], "250000 cells") {
		t.Error(rows, out.Warnings)
	}
}

func sampleXLS() []byte {
	type u16 = []uint16
	return xlsOf([][]byte{
		recordOf(recordFormat, u16{164, 8}, uint8(0), `0.0" kg"`),
		recordOf(recordXF, u16{0, 0}), recordOf(recordXF, u16{0, 14}), recordOf(recordXF, u16{0, 164}),
		// The second string starts narrow, and goes on wide in another record.
		recordOf(recordSST, []uint32{2, 2}, uint16(4), uint8(0), "Name", uint16(4), uint8(0), "Th\xe9"), recordOf(recordContinue, uint8(1), uint16('茶')),
	}, [][]byte{
		recordOf(recordLabelSST, u16{0, 0, 0}, uint32(0)), recordOf(recordLabel, u16{0, 1, 0, 1}, uint8(0), "B"),
		recordOf(recordLabel, u16{0, 2, 0, 1}, uint8(0), "C"),
		recordOf(recordLabelSST, u16{1, 0, 0}, uint32(1)), recordOf(recordMulRK, u16{1, 1, 1}, uint32(45000<<2|2), uint16(0), int32(-1234<<2|3), uint16(2)),
		recordOf(recordNumber, u16{2, 1, 2}, 2.26), recordOf(recordFormula, u16{2, 2, 0, 0, 0, 0, 0xffff}), recordOf(recordString, uint16(2), uint8(0), "ok"),
		recordOf(recordBoolErr, u16{3, 1, 0}, []byte{1, 0}), recordOf(recordBoolErr, u16{3, 2, 0}, []byte{7, 1}),
		recordOf(recordMergeCells, u16{1, 1, 2, 0, 0}),
	})
}

func TestXLS(t *testing.T) {
	t.Parallel()
	read(t, sampleXLS()).is(t, Info{Kind: "xls", Sheets: []string{"Prices"}},
		"## Prices\n\n| Name | B | C |\n| --- | --- | --- |\n| Thé茶 | 2023-03-15 | -12.34 |\n| Thé茶 | 2.3 kg | ok |\n|  | TRUE | #DIV/0! |")
}

func TestBadFilesAreRefused(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		file []byte
		code fault.Code
		says string
	}{
		"a bomb":            {docxOf(strings.Repeat(" ", 2*largeBytes)), fault.TooLarge, "expand"},
		"deep nesting":      {docxOf(strings.Repeat("<a>", 20_000)), fault.Unsupported, "damaged"},
		"a cut archive":     {docxOf("")[:200], fault.Unsupported, "damaged"},
		"another archive":   {zipOf(map[string]string{"a.txt": "a"}), fault.Unsupported, "not a PDF"},
		"a doc":             {compoundOf("WordDocument", nil), fault.Unsupported, "not a PDF"},
		"an encrypted xlsx": {compoundOf("EncryptedPackage", nil), fault.Unsupported, "password"},
		"an encrypted xls":  {xlsOf([][]byte{recordOf(recordFilePass)}, nil), fault.Unsupported, "password"},
		"a short record":    {xlsOf(nil, [][]byte{recordOf(recordNumber)}), fault.Unsupported, "damaged"},
	} {
		if _, err := Read(t.Context(), c.file, Options{}); fault.CodeOf(err) != c.code || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestDamageNeverEscapesAsAnythingButAFailure(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	for range 20 {
		file := sampleXLS()
		for range 8 {
			file[len(compoundMagic)+random.IntN(1800)] = byte(random.Uint32())
		}
		if _, err := Read(t.Context(), file, Options{URL: "http://site.test/"}); err != nil && fault.CodeOf(err) == "" {
			t.Error(err)
		}
	}
}
