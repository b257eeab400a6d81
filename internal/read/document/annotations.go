package document

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/responses"
	"github.com/klippa-app/go-pdfium/structs"

	"apimemcp/internal/read/markup"
)

// passwordField is bit 14 of a text field's flags in the PDF standard.
const passwordField = 1 << 13

// pdfReader reads a page with its annotations: what was filled into a form or written on top of it, which is no part of its text.
type pdfReader struct {
	pdfium.Pdfium
	form references.FPDF_FORMHANDLE
}

type annotation struct {
	text string
	box  structs.FPDF_FS_RECTF
}

func newPDFReader(library pdfium.Pdfium, document references.FPDF_DOCUMENT) (*pdfReader, error) {
	// The library demands these, though nothing is drawn or clicked.
	callbacks := structs.FPDF_FORMFILLINFO{
		FFI_Invalidate:         func(references.FPDF_PAGE, float64, float64, float64, float64) {},
		FFI_SetCursor:          func(enums.FXCT) {},
		FFI_SetTimer:           func(int, func(int)) int { return 0 },
		FFI_KillTimer:          func(int) {},
		FFI_GetLocalTime:       func() structs.FPDF_SYSTEMTIME { return structs.FPDF_SYSTEMTIME{} },
		FFI_GetPage:            func(references.FPDF_DOCUMENT, int) *references.FPDF_PAGE { return nil },
		FFI_GetRotation:        func(references.FPDF_PAGE) enums.FPDF_PAGE_ROTATION { return enums.FPDF_PAGE_ROTATION_NONE },
		FFI_ExecuteNamedAction: func(string) {},
	}
	environment, err := library.FPDFDOC_InitFormFillEnvironment(&requests.FPDFDOC_InitFormFillEnvironment{Document: document, FormFillInfo: callbacks})
	if err != nil {
		return nil, err
	}
	return &pdfReader{library, environment.FormHandle}, nil
}

func (r *pdfReader) pageText(page requests.Page) (string, error) {
	annotations, err := r.annotations(page)
	if err != nil {
		return "", err
	}
	// The places of characters take several times as long to get.
	if annotations == nil {
		plain, err := r.GetPageText(&requests.GetPageText{Page: page})
		if err != nil {
			return "", err
		}
		return plain.Text, nil
	}
	placed, err := r.GetPageTextStructured(&requests.GetPageTextStructured{Page: page, Mode: requests.GetPageTextStructuredModeChars})
	if err != nil {
		return "", err
	}
	return interleave(placed.Chars, annotations), nil
}

func (r *pdfReader) annotations(page requests.Page) (found []annotation, err error) {
	count, err := r.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: page})
	if err != nil || count.Count == 0 {
		return nil, err
	}
	// This finds the fields that the document's form does not list.
	if _, err := r.FORM_OnAfterLoadPage(&requests.FORM_OnAfterLoadPage{Page: page, FormHandle: r.form}); err != nil {
		return nil, err
	}
	defer r.FORM_OnBeforeClosePage(&requests.FORM_OnBeforeClosePage{Page: page, FormHandle: r.form}) //nolint:errcheck // It only frees memory.
	for index := range count.Count {
		// One that is damaged is not shown, and the rest of the page is.
		opened, err := r.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: page, Index: index})
		if err != nil {
			continue
		}
		if place, err := r.FPDFAnnot_GetRect(&requests.FPDFAnnot_GetRect{Annotation: opened.Annotation}); err == nil {
			if text := r.shownText(opened.Annotation); strings.TrimSpace(text) != "" {
				found = append(found, annotation{strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), place.Rect})
			}
		}
		if _, err := r.FPDFPage_CloseAnnot(&requests.FPDFPage_CloseAnnot{Annotation: opened.Annotation}); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// orZero is for PDFium's getters, which report an absent entry as an error.
func orZero[T any](reply *T, err error) (value T) {
	if err != nil {
		return value
	}
	return *reply
}

func (r *pdfReader) shownText(a references.FPDF_ANNOTATION) string {
	if orZero(r.FPDFAnnot_GetFlags(&requests.FPDFAnnot_GetFlags{Annotation: a})).Flags&(enums.FPDF_ANNOT_FLAG_HIDDEN|enums.FPDF_ANNOT_FLAG_NOVIEW) != 0 {
		return ""
	}
	contents := orZero(r.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: a, Key: "Contents"})).Value
	switch subtype := orZero(r.FPDFAnnot_GetSubtype(&requests.FPDFAnnot_GetSubtype{Annotation: a})).Subtype; {
	case subtype == enums.FPDF_ANNOT_SUBTYPE_WIDGET:
		return r.fieldValue(a)
	case subtype == enums.FPDF_ANNOT_SUBTYPE_FREETEXT:
		return contents
	case subtype == enums.FPDF_ANNOT_SUBTYPE_LINK || subtype == enums.FPDF_ANNOT_SUBTYPE_POPUP || contents == "":
		return ""
	}
	return comment(contents)
}

func (r *pdfReader) fieldValue(a references.FPDF_ANNOTATION) string {
	switch orZero(r.FPDFAnnot_GetFormFieldType(&requests.FPDFAnnot_GetFormFieldType{FormHandle: r.form, Annotation: a})).FormFieldType {
	case enums.FPDF_FORMFIELD_TYPE_CHECKBOX, enums.FPDF_FORMFIELD_TYPE_RADIOBUTTON:
		return checkbox(orZero(r.FPDFAnnot_IsChecked(&requests.FPDFAnnot_IsChecked{FormHandle: r.form, Annotation: a})).IsChecked)
	case enums.FPDF_FORMFIELD_TYPE_COMBOBOX, enums.FPDF_FORMFIELD_TYPE_LISTBOX:
		var chosen []string
		for i := range orZero(r.FPDFAnnot_GetOptionCount(&requests.FPDFAnnot_GetOptionCount{FormHandle: r.form, Annotation: a})).OptionCount {
			if orZero(r.FPDFAnnot_IsOptionSelected(&requests.FPDFAnnot_IsOptionSelected{FormHandle: r.form, Annotation: a, Index: i})).IsOptionSelected {
				chosen = append(chosen, orZero(r.FPDFAnnot_GetOptionLabel(&requests.FPDFAnnot_GetOptionLabel{FormHandle: r.form, Annotation: a, Index: i})).OptionLabel)
			}
		}
		if chosen != nil {
			return strings.Join(chosen, ", ")
		}
	case enums.FPDF_FORMFIELD_TYPE_TEXTFIELD:
		if orZero(r.FPDFAnnot_GetFormFieldFlags(&requests.FPDFAnnot_GetFormFieldFlags{FormHandle: r.form, Annotation: a})).Flags&passwordField != 0 {
			return ""
		}
	default:
		return ""
	}
	return orZero(r.FPDFAnnot_GetFormFieldValue(&requests.FPDFAnnot_GetFormFieldValue{FormHandle: r.form, Annotation: a})).FormFieldValue
}

func checkbox(checked bool) string {
	if checked {
		return markup.Checked
	}
	return markup.Unchecked
}

// interleave puts each annotation into the text where it is on the page.
func interleave(chars []*responses.GetPageTextStructuredChar, annotations []annotation) string {
	slices.SortStableFunc(annotations, func(a, b annotation) int {
		return cmp.Or(cmp.Compare(b.box.Top, a.box.Top), cmp.Compare(a.box.Left, b.box.Left))
	})
	before := make([]string, len(chars)+1)
	for _, a := range annotations {
		at, separator := insertionPoint(chars, a.box)
		before[at] += separator + a.text + " "
	}
	var text strings.Builder
	for i, char := range chars {
		text.WriteString(before[i] + strings.Trim(char.Text, "\x00"))
	}
	return text.String() + before[len(chars)]
}

// insertionPoint is after the nearest word to the left of a box, or else before the nearest to its right, or else on a line below the nearest above it.
func insertionPoint(chars []*responses.GetPageTextStructuredChar, box structs.FPDF_FS_RECTF) (at int, separator string) {
	const toTheRight, above = 1e5, 2e5
	left, top, bottom := float64(min(box.Left, box.Right)), float64(max(box.Top, box.Bottom)), float64(min(box.Top, box.Bottom))
	least, ends := math.Inf(1), ""
	for i, char := range chars {
		place := char.PointPosition
		middle, gap := (place.Top+place.Bottom)/2, left-place.Left
		switch onLine := middle >= bottom && middle <= top; {
		case strings.TrimSpace(char.Text) == "":
		case onLine && gap >= 0 && gap < least:
			least, at, separator, ends = gap, i, " ", " \r\n"
		case onLine && gap < 0 && toTheRight-gap < least:
			least, at, separator, ends = toTheRight-gap, i, " ", ""
		case middle > top && above+middle-top+math.Abs(gap)/100 < least:
			least, at, separator, ends = above+middle-top+math.Abs(gap)/100, i, "\n", "\r\n"
		}
	}
	for ends != "" && at < len(chars) && !strings.ContainsAny(chars[at].Text, ends) {
		at++
	}
	return at, separator
}
