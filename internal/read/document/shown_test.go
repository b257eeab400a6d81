package document

import (
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

func plain(t *testing.T, file []byte) string {
	t.Helper()
	document, err := Read(t.Context(), file, Options{URL: "http://site.test/", Plain: true})
	if err != nil {
		t.Fatal(err)
	}
	return document.Text
}

func TestWordKeepsWhatIsOutsideItsRuns(t *testing.T) {
	t.Parallel()
	// In the cases, {x} is a run of that text.
	runs := strings.NewReplacer("{", "<r><t>", "}", "</t></r>")
	item := func(level, text string) string {
		return `<pPr><numPr><ilvl val="` + level + `"/><numId val="1"/></numPr></pPr>` + text
	}
	for name, c := range map[string]struct{ paragraph, want string }{
		"a fraction after a number": {`{2}<oMath><f><fPr/><num>{1}</num><den>{2}</den></f></oMath>{ cups}`, "2 1/2 cups"},
		"a power":                   {`<oMathPara><oMath><sSup><e>{1}{0}</e><sup>{3}</sup></sSup></oMath></oMathPara>`, "10^3"},
		"roots":                     {`<oMath><rad><deg/><e>{x+1}</e></rad>{=}<rad><deg>{3}</deg><e>{8}</e></rad></oMath>`, "√(x+1)=∛8"},
		"a sum": {
			`<oMath><nary><naryPr><chr val="∑"/></naryPr><sub>{i=1}</sub><sup>{n}</sup>` +
				`<e><sSub><e>{x}</e><sub>{i}</sub></sSub></e></nary></oMath>`, "∑_(i=1)^n x_i",
		},
		"a matrix": {`<oMath><d><dPr/><e><m><mPr/><mr><e>{1}</e><e>{2}</e></mr><mr><e>{3}</e><e>{4}</e></mr></m></e></d></oMath>`, "(1, 2; 3, 4)"},
		"symbols": {`<r><sym font="Symbol" char="F0B3"/><t>5</t></r>` +
			`<r><rPr><rFonts ascii="Symbol"/></rPr><t>mW</t></r><r><sym font="Wingdings" char="F0FC"/></r>`, "≥5μΩ✓"},
		"form fields": {`<ffData><checkBox><default val="0"/><checked/></checkBox></ffData>` +
			`<ffData><ddList><result val="1"/><listEntry/><listEntry val="L"/></ddList></ffData>`, "☒L"},
		"run styles":            {`<r><rPr><rStyle val="Gone"/></rPr><t>old</t></r><r><rPr><dstrike/></rPr><t>20</t></r>`, "~~20~~"},
		"an exponent in pieces": {`{10}<r><rPr><vertAlign val="superscript"/></rPr><t>-</t></r><r><rPr><position val="8"/></rPr><t>3</t></r>`, "10^-3"},
		"a hidden paragraph":    {`{a}</p><p><pPr><pStyle val="Gone"/></pPr>{old}`, "a"},
		"a sign by its code": {
			`<r><fldChar fldCharType="begin"/><instrText>SYMBOL 177 </instrText><instrText>\f "Symbol"</instrText><fldChar fldCharType="end"/></r>{5}`, "±5",
		},
		"an object":     {`{a}<r><object><OLEObject/></object></r>`, "a (embedded object)"},
		"a web archive": {`</p><altChunk r:id="web"/><p>`, "Thé"},
		"list labels":   {item("0", "{a}") + "</p><p>" + item("1", "{b}"), "Article I a\n\nI(a) b"},
		"a chart":       {`<chart r:id="chart"/>`, "Sales: Q1 3; Q2 4;"},
		"a diagram":     {`<relIds r:dm="diagram"/>`, "Plan\nDo"},
		"a comment too": {`{a}<r><commentReference id="4"/></r>`, "a (comment 4)"},
	} {
		t.Run(name, func(t *testing.T) {
			got := plain(t, zipOf(map[string]string{
				"_rels/.rels":       `<Relationships><Relationship Type="x/officeDocument" Target="word/document.xml"/></Relationships>`,
				"word/document.xml": `<document><body><p>` + runs.Replace(c.paragraph) + `</p></body></document>`,
				"word/_rels/document.xml.rels": `<Relationships><Relationship Id="chart" Target="charts/1.xml"/>` +
					`<Relationship Id="web" Target="a.mht"/><Relationship Id="diagram" Target="/word/data.xml"/>` +
					`<Relationship Id="h" Type="x/header" Target="header1.xml"/></Relationships>`,
				"word/a.mht":      "Content-Type: multipart/related; boundary=b\n\n--b\nContent-Transfer-Encoding: quoted-printable\n\n<p>Th=C3=A9\n--b--",
				"word/styles.xml": `<styles><style styleId="Gone"><rPr><vanish/></rPr></style></styles>`,
				"word/numbering.xml": `<numbering><abstractNum abstractNumId="7"><lvl ilvl="0"><numFmt val="upperRoman"/><lvlText val="Article %1"/></lvl>` +
					`<lvl ilvl="1"><numFmt val="lowerLetter"/><lvlText val="%1(%2)"/></lvl></abstractNum><num numId="1"><abstractNumId val="7"/></num></numbering>`,
				"word/charts/1.xml": `<chart><ser><tx><v>Sales</v></tx><cat><pt idx="0"><v>Q1</v></pt><pt idx="1"><v>Q2</v></pt></cat>` +
					`<val><pt idx="0"><v>3</v></pt><pt idx="1"><v>4</v></pt></val></ser></chart>`,
				"word/data.xml":     runs.Replace(`<dataModel><pt><t><p>{Plan}</p></t></pt><pt><t><p>{Do}</p></t></pt></dataModel>`),
				"word/header1.xml":  runs.Replace(`<hdr><p>{Draft}</p></hdr>`),
				"word/comments.xml": runs.Replace(`<comments><comment id="4"><p>{Why?}</p></comment></comments>`),
			}))
			if want := c.want + "\n\n(header) Draft\n\n(comment 4) Why?"; got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestAFilledFormHasItsValuesBesideTheirLabels(t *testing.T) {
	t.Parallel()
	// PDFium rebuilds the table of objects.
	const form = `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[5 0 R 7 0 R 8 0 R 9 0 R]>>>> endobj
2 0 obj <</Type/Pages/Count 1/Kids[3 0 R]>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>/Contents 4 0 R
/Annots[6 0 R 7 0 R 8 0 R 9 0 R <</Subtype/FreeText/Rect[72 560 200 580]/Contents(Typed)>>
<</Subtype/FreeText/F 2/Rect[72 500 200 520]/Contents(No)>>]>> endobj
4 0 obj <<>> stream
BT /F 12 Tf 72 700 Td (Amount due:) Tj 20 -30 Td (Paid) Tj -20 -30 Td (Size:) Tj 0 -30 Td (PIN:) Tj ET
endstream endobj
5 0 obj <</FT/Tx/T(due)/V(742.50)/Kids[6 0 R]>> endobj
6 0 obj <</Subtype/Widget/Parent 5 0 R/Rect[160 695 260 712]>> endobj
7 0 obj <</Subtype/Widget/FT/Btn/T(paid)/V/Yes/AS/Yes/AP<</N<</Yes 4 0 R>>>>/Rect[72 668 84 680]>> endobj
8 0 obj <</Subtype/Widget/FT/Ch/Ff 131072/T(size)/V(l)/Opt[[(s)(Small)][(l)(Large)]]/Rect[160 635 260 652]>> endobj
9 0 obj <</Subtype/Widget/FT/Tx/Ff 8192/T(pin)/V(1234)/Rect[160 605 260 622]>> endobj
trailer <</Root 1 0 R>>`
	if got, want := plain(t, []byte(form)), "Page 1 of 1\n\nAmount due: 742.50\n☒ Paid\nSize: Large\nPIN:\nTyped"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// pdfOf makes a page in Helvetica, which is the font /F.
func pdfOf(content, annotations string) []byte {
	return []byte(`%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[]>>>> endobj
2 0 obj <</Type/Pages/Count 1/Kids[3 0 R]>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>/Contents 4 0 R
/Annots[` + annotations + `]>> endobj
4 0 obj <<>> stream
BT /F 12 Tf ` + content + ` ET
endstream endobj
trailer <</Root 1 0 R>>`)
}

func TestAPDFKeepsWhatOnlyPlacesTell(t *testing.T) {
	t.Parallel()
	field := func(name, value, rect string) string {
		return "<</Subtype/Widget/FT/Tx/T(" + name + ")/V(" + value + ")/Rect[" + rect + "]>>"
	}
	const power = ` (Dose 10) Tj /F 8 Tf 5 Ts (-3) Tj /F 12 Tf 0 Ts ( mg) Tj `
	for name, c := range map[string]struct{ content, annotations, want string }{
		"a power":                     {"72 700 Td" + power, "", "Dose 10^-3 mg"},
		"a power on a turned line":    {"0 1 -1 0 300 300 Tm" + power, "", "Dose 10^-3 mg"},
		"a slanted line, and a large": {".87 .5 -.5 .87 72 300 Tm (1234) Tj 1 0 0 1 72 200 Tm /F 24 Tf (5) Tj /F 12 Tf (67) Tj", "", "1234 567"},
		"a table of fields": {
			"72 700 Td (Item Count Price) Tj", field("c", "4.50", "300 671 380 689") + field("a", "Tea", "72 670 150 688") + field("b", "", "200 670 280 688"),
			"Item Count Price\nTea | | 4.50",
		},
		"a line through a price": {"72 700 Td (20 15) Tj", "<</Subtype/StrikeOut/Rect[71 697 86 711]/QuadPoints[71 711 86 711 71 697 86 697]>>", "~~20~~ 15"},
	} {
		if got := plain(t, pdfOf(c.content, c.annotations)); got != "Page 1 of 1\n\n"+c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestASheetSaysWhatIsHidden(t *testing.T) {
	t.Parallel()
	const table = "Kind\tCost (hidden column)\nTea (hidden row)\t1\n"
	type u16 = []uint16
	label := func(y, x uint16, text string) []byte {
		return recordOf(recordLabel, u16{y, x, 0, uint16(len(text))}, uint8(0), text)
	}
	for name, c := range map[string]struct {
		file []byte
		want string
	}{
		"xlsx": {xlsxOf(t, func(book *excelize.File) {
			for cell, row := range map[string][]any{"A1": {"Kind", "Cost"}, "A3": {"Tea", 1}, "A4": {"Rum"}} {
				_ = book.SetSheetRow("Sheet1", cell, &row)
			}
			_ = book.SetCellRichText("Sheet1", "B4", []excelize.RichTextRun{{Text: "10"}, {Text: "3", Font: &excelize.Font{VertAlign: "superscript"}}})
			_ = book.AddComment("Sheet1", excelize.Comment{Cell: "A4", Text: "Dark"})
			struck, _ := book.NewStyle(&excelize.Style{Font: &excelize.Font{Strike: true}})
			_ = book.SetCellStyle("Sheet1", "A4", "A4", struck)
			_ = book.AddShape("Sheet1", &excelize.Shape{Cell: "D1", Type: "rect", Paragraph: []excelize.RichTextRun{{Text: "Net"}}})
			_, _ = book.NewSheet("Old")
			_, _, _ = book.SetRowVisible("Sheet1", 3, false), book.SetColVisible("Sheet1", "B", false), book.SetSheetVisible("Old", false)
		}), "Sheet1\n\n" + table + "~~Rum~~ (comment: Dark)\t10^3\nNet\n\nOld (hidden sheet)"},
		"xls": {xlsOf([][]byte{
			recordOf(recordFont, u16{0, 0, 0, 0, 0, 0, 0, 0}), recordOf(recordFont, u16{0, 0, 0, 0, 1, 0, 0, 0}),
			recordOf(recordSST, u16{1, 0, 1, 0, 3}, uint8(8), u16{1}, "103", u16{2, 1}),
		}, [][]byte{
			recordOf(recordObj, u16{0x15, 0x12, 0x19, 7}), recordOf(recordTxO, u16{0, 0, 0, 0, 0, 4, 0}), recordOf(recordContinue, uint8(0), "Dark"),
			recordOf(recordColInfo, u16{1, 1, 2000, 0, 1, 0}), recordOf(recordRow, u16{1, 0, 2, 255, 0, 0, 0x120, 0}),
			recordOf(recordRow, u16{2, 0, 2, 255, 0, 0, 0x100, 0}),
			label(0, 0, "Kind"), label(0, 1, "Cost"), label(1, 0, "Tea"), label(1, 1, "1"), label(2, 0, "Rum"),
			recordOf(recordLabelSST, u16{2, 1, 0, 0, 0}), recordOf(recordNote, u16{2, 0, 0, 7}),
		}), "Prices\n\n" + table + "Rum (comment: Dark)\t10^3"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := plain(t, c.file); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
