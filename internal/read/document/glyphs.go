package document

import (
	"math"
	"strings"
	"unicode"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// glyphs are the characters of a PDF's page. Asking for a place is slow, so that is done only where it may matter.
type glyphs struct {
	pdfium.Pdfium
	page    references.FPDF_TEXTPAGE
	letters []rune
	// before has what is written before a letter, or after the last. Both it and dropped go by index.
	before  map[int]string
	dropped map[int]bool
	origins map[int]point
}

type point struct{ x, y float64 }

func readGlyphs(library pdfium.Pdfium, page references.FPDF_TEXTPAGE) (*glyphs, error) {
	count, err := library.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: page})
	if err != nil {
		return nil, err
	}
	g := &glyphs{library, page, make([]rune, max(count.Count, 0)), map[int]string{}, map[int]bool{}, map[int]point{}}
	for i := range g.letters {
		code, err := library.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: page, Index: i})
		if err != nil {
			return nil, err
		}
		g.letters[i] = rune(code.Unicode) //nolint:gosec // It is a code point.
	}
	return g, nil
}

func (g *glyphs) String() string {
	var text strings.Builder
	for i, letter := range g.letters {
		// PDFium joins a word that was hyphenated at the end of a line, and leaves a mark there.
		if text.WriteString(g.before[i]); !g.dropped[i] && !strings.ContainsRune("\x00\x02\ufffe", letter) {
			text.WriteRune(letter)
		}
	}
	return strings.ReplaceAll(text.String()+g.before[len(g.letters)], "\r\n", "\n")
}

func (g *glyphs) origin(i int) point {
	place, known := g.origins[i]
	if !known {
		reply := orZero(g.FPDFText_GetCharOrigin(&requests.FPDFText_GetCharOrigin{TextPage: g.page, Index: i}))
		place = point{reply.X, reply.Y}
		g.origins[i] = place
	}
	return place
}

// baseline is the line on which a letter stands, which need not be level.
type baseline struct {
	origin, direction point
	size              float64
}

func (g *glyphs) baseline(i int) baseline {
	matrix := orZero(g.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: g.page, Index: i})).Matrix
	size := orZero(g.FPDFText_GetFontSize(&requests.FPDFText_GetFontSize{TextPage: g.page, Index: i})).FontSize
	width := math.Hypot(float64(matrix.A), float64(matrix.B))
	return baseline{g.origin(i), point{float64(matrix.A) / width, float64(matrix.B) / width}, size * math.Hypot(float64(matrix.C), float64(matrix.D))}
}

// offset is how far along and above the line a point is, in sizes of its font.
func (b baseline) offset(p point) (along, above float64) {
	x, y := (p.x-b.origin.x)/b.size, (p.y-b.origin.y)/b.size
	return x*b.direction.x + y*b.direction.y, y*b.direction.x - x*b.direction.y
}

// holds reports whether a point is further along the same line.
func (b baseline) holds(p point) bool {
	along, above := b.offset(p)
	return along >= 0 && math.Abs(above) < 0.1
}

// skipSpaces finds the next letter from an index on, or else the end.
func (g *glyphs) skipSpaces(i int) int {
	for i < len(g.letters) && unicode.IsSpace(g.letters[i]) {
		i++
	}
	return i
}

// respace puts a text in place of the spaces and line breaks between two letters.
func (g *glyphs) respace(left, right int, text string) {
	for i := left + 1; i < right; i++ {
		g.dropped[i] = true
	}
	g.before[right] += text
}

// markScripts marks superscripts and subscripts, so that 10³ does not read as 103. It takes out the line breaks that PDFium puts around some.
func (g *glyphs) markScripts() {
	for base := g.skipSpaces(0); base < len(g.letters); {
		next := g.skipSpaces(base + 1)
		if next < len(g.letters) && g.mayBeScript(base, next) {
			next = g.markScript(base, next)
		}
		base = next
	}
}

func (g *glyphs) mayBeScript(base, next int) bool {
	first, second := g.letters[base], g.letters[next]
	isVariable := unicode.IsLetter(first) && (base == 0 || !unicode.IsLetter(g.letters[base-1]))
	if strings.ContainsRune("([{", first) || strings.ContainsRune(",.;:", second) {
		return false
	}
	if !unicode.IsDigit(second) && !strings.ContainsRune("+-−–", second) && !unicode.IsDigit(first) && first != ')' && !isVariable {
		return false
	}
	a, b := g.origin(base), g.origin(next)
	return math.Abs(a.x-b.x) > 0.1 && math.Abs(a.y-b.y) > 0.1
}

// markScript returns the letter from which to go on.
func (g *glyphs) markScript(base, first int) int {
	line, script := g.baseline(base), g.baseline(first)
	along, above := line.offset(script.origin)
	isSmall := script.size < 0.9*line.size
	isRaised := above > 0.15 && above < 0.7 && (isSmall || (first == base+1 && script.size < 1.01*line.size))
	if isNear := along > 0.1 && along < 1.25; !isNear || (!isRaised && (!isSmall || above > -0.08 || above < -0.55)) {
		return first
	}
	last := g.endOfRun(first, script)
	next := g.skipSpaces(last + 1)
	start, end := startLowered, endLowered
	if isRaised {
		start, end = startRaised, endRaised
	}
	if next < len(g.letters) && isRaised && unicode.IsDigit(g.letters[base]) && unicode.IsDigit(g.letters[next]) {
		// A small number over another is a fraction.
		if along, above := script.offset(g.origin(next)); along < 0.3 && along > -1 && above < -0.7 && above > -1.6 && g.baseline(next).size < 0.9*line.size {
			g.respace(base, first, " ")
			g.respace(last, next, "/")
			return next
		}
	}
	g.respace(base, first, start)
	g.before[last+1] += end
	if next < len(g.letters) && next > last+1 && line.holds(g.origin(next)) {
		if g.gap(line, last, next) > 0.22*line.size {
			g.respace(last, next, " ")
		} else {
			g.respace(last, next, "")
		}
	}
	return next
}

// gap is the room between two letters of a line.
func (g *glyphs) gap(line baseline, left, right int) float64 {
	a, b := g.box(left), g.box(right)
	if math.Abs(line.direction.x) < math.Abs(line.direction.y) {
		return max(b.bottom-a.top, a.bottom-b.top)
	}
	return max(b.left-a.right, a.left-b.right)
}

func (g *glyphs) box(i int) box {
	place := orZero(g.FPDFText_GetCharBox(&requests.FPDFText_GetCharBox{TextPage: g.page, Index: i}))
	return boxOf(place.Left, place.Top, place.Right, place.Bottom)
}

// endOfRun is the last letter that follows one on its line without a gap.
func (g *glyphs) endOfRun(first int, line baseline) (last int) {
	for last = first; ; {
		next := g.skipSpaces(last + 1)
		if next == len(g.letters) || !line.holds(g.origin(next)) {
			return last
		}
		if along, _ := (baseline{g.origin(last), line.direction, line.size}).offset(g.origin(next)); along > 1.5 {
			return last
		}
		last = next
	}
}
