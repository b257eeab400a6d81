package document

import (
	"regexp"
	"strings"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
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
	text             string
	box              box
	isField, strikes bool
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
	loaded, err := r.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return "", err
	}
	defer r.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage}) //nolint:errcheck // It only frees memory.
	text, err := readGlyphs(r.Pdfium, loaded.TextPage)
	if err != nil {
		return "", err
	}
	if text.markScripts(); annotations != nil {
		text.interleave(annotations)
	}
	return text.String(), nil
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
		found = append(found, r.shown(opened.Annotation)...)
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

// shown gives what an annotation adds to the page: its words, and each line that it strikes out.
func (r *pdfReader) shown(a references.FPDF_ANNOTATION) (found []annotation) {
	subtype := orZero(r.FPDFAnnot_GetSubtype(&requests.FPDFAnnot_GetSubtype{Annotation: a})).Subtype
	if subtype == enums.FPDF_ANNOT_SUBTYPE_LINK || subtype == enums.FPDF_ANNOT_SUBTYPE_POPUP ||
		orZero(r.FPDFAnnot_GetFlags(&requests.FPDFAnnot_GetFlags{Annotation: a})).Flags&(enums.FPDF_ANNOT_FLAG_HIDDEN|enums.FPDF_ANNOT_FLAG_NOVIEW) != 0 {
		return nil
	}
	entry := func(key string) string {
		return orZero(r.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: a, Key: key})).Value
	}
	rect := orZero(r.FPDFAnnot_GetRect(&requests.FPDFAnnot_GetRect{Annotation: a})).Rect
	own := annotation{text: entry("Contents"), box: boxOf(rect.Left, rect.Top, rect.Right, rect.Bottom)}
	switch {
	case subtype == enums.FPDF_ANNOT_SUBTYPE_WIDGET:
		own.text, own.isField = r.fieldValue(a)
	case subtype == enums.FPDF_ANNOT_SUBTYPE_STAMP && own.text == "" && stampName.MatchString(entry("Name")):
		own.text = "(stamp: " + strings.TrimPrefix(entry("Name"), "SB") + ")"
	case subtype != enums.FPDF_ANNOT_SUBTYPE_FREETEXT && own.text != "":
		own.text = comment(own.text)
	}
	if own.text = strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(own.text)); own.text != "" || own.isField {
		found = append(found, own)
	}
	if subtype == enums.FPDF_ANNOT_SUBTYPE_STRIKEOUT {
		for i := range orZero(r.FPDFAnnot_CountAttachmentPoints(&requests.FPDFAnnot_CountAttachmentPoints{Annotation: a})).Count {
			q := orZero(r.FPDFAnnot_GetAttachmentPoints(&requests.FPDFAnnot_GetAttachmentPoints{Annotation: a, Index: i})).QuadPoints
			found = append(found, annotation{box: boxOf(min(q.X1, q.X3), max(q.Y1, q.Y3), max(q.X2, q.X3), min(q.Y1, q.Y3)), strikes: true})
		}
	}
	return found
}

// stampName matches those such as Approved. A stamp of the user's own has a code.
var stampName = regexp.MustCompile(`^[A-Za-z]+$`)

// fieldValue reports too whether the field is one to write in or choose from, which an empty one is as well.
func (r *pdfReader) fieldValue(a references.FPDF_ANNOTATION) (value string, isField bool) {
	switch orZero(r.FPDFAnnot_GetFormFieldType(&requests.FPDFAnnot_GetFormFieldType{FormHandle: r.form, Annotation: a})).FormFieldType {
	case enums.FPDF_FORMFIELD_TYPE_CHECKBOX, enums.FPDF_FORMFIELD_TYPE_RADIOBUTTON:
		return checkbox(orZero(r.FPDFAnnot_IsChecked(&requests.FPDFAnnot_IsChecked{FormHandle: r.form, Annotation: a})).IsChecked), false
	case enums.FPDF_FORMFIELD_TYPE_COMBOBOX, enums.FPDF_FORMFIELD_TYPE_LISTBOX:
		var chosen []string
		for i := range orZero(r.FPDFAnnot_GetOptionCount(&requests.FPDFAnnot_GetOptionCount{FormHandle: r.form, Annotation: a})).OptionCount {
			if orZero(r.FPDFAnnot_IsOptionSelected(&requests.FPDFAnnot_IsOptionSelected{FormHandle: r.form, Annotation: a, Index: i})).IsOptionSelected {
				chosen = append(chosen, orZero(r.FPDFAnnot_GetOptionLabel(&requests.FPDFAnnot_GetOptionLabel{FormHandle: r.form, Annotation: a, Index: i})).OptionLabel)
			}
		}
		if chosen != nil {
			return strings.Join(chosen, ", "), true
		}
	case enums.FPDF_FORMFIELD_TYPE_TEXTFIELD:
		if orZero(r.FPDFAnnot_GetFormFieldFlags(&requests.FPDFAnnot_GetFormFieldFlags{FormHandle: r.form, Annotation: a})).Flags&passwordField != 0 {
			return "", true
		}
	default:
		return "", false
	}
	return orZero(r.FPDFAnnot_GetFormFieldValue(&requests.FPDFAnnot_GetFormFieldValue{FormHandle: r.form, Annotation: a})).FormFieldValue, true
}

func checkbox(checked bool) string {
	if checked {
		return markup.Checked
	}
	return markup.Unchecked
}
