package derived

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"apimemcp/runtime/template"
)

// maxDepth is where a source is no longer looked into.
const maxDepth = 40

// Entries and Keys end the places of a list's values and of its names.
const (
	Entries = "/*"
	Keys    = "/*key"
)

var escapeKey = strings.NewReplacer("~", "~0", "/", "~1", "*", "~2")

// Below is the place of a member of a record, or of an item of an array that is no list.
func Below(place, key string) string { return place + "/" + escapeKey.Replace(key) }

// Walk visits each value of a source, and each name in a list, with its place.
func Walk(value gjson.Result, place string, isList func(place string) bool, visit func(place string, value gjson.Result)) {
	// The href is made of the other parts.
	if place == "/page/href" {
		return
	}
	if visit(place, value); value.Type != gjson.JSON || strings.Count(place, "/") >= maxDepth {
		return
	}
	shared, entries := isList(place), place+Entries
	for key, member := range value.ForEach {
		if !shared {
			Walk(member, Below(place, key.String()), isList, visit)
			continue
		} else if key.Type == gjson.String {
			visit(place+Keys, key)
		}
		Walk(member, entries, isList, visit)
	}
}

// Measured is what one source has at a place.
type Measured struct {
	template.Bounds
	// Distinct are its texts and numbers.
	Distinct map[string]bool
	traits   map[string]bool
	signs    map[rune]bool
}

// Measure finds the bounds of a source.
func Measure(source json.RawMessage, isList func(place string) bool) map[string]*Measured {
	all := map[string]*Measured{}
	Walk(gjson.ParseBytes(source), "", isList, func(place string, value gjson.Result) {
		if all[place] == nil {
			all[place] = &Measured{Bounds: template.Bounds{IsList: isList(place)}, Distinct: map[string]bool{}, traits: map[string]bool{}, signs: map[rune]bool{}}
		}
		all[place].add(value)
	})
	for _, m := range all {
		m.Traits, m.Signs = strings.Join(slices.Sorted(maps.Keys(m.traits)), " "), string(slices.Sorted(maps.Keys(m.signs)))
	}
	return all
}

func (m *Measured) add(value gjson.Result) {
	switch value.Type {
	case gjson.JSON:
		m.addContainer(value)
		return
	case gjson.String:
		m.addText(value.Str)
	case gjson.Number:
		m.traits["number"] = true
	default:
		m.traits[value.Raw] = true
		return
	}
	if text := value.String(); m.Distinct[text] {
		m.traits["repeats"] = true
	} else {
		m.Distinct[text] = true
	}
	if date, ok := DateIn(value); ok {
		m.Range, m.traits["date"] = widened(m.Range, float64(date.Year())), true
	} else if number, ok := NumberIn(value); ok {
		_, decimals, _ := strings.Cut(strconv.FormatFloat(number, 'f', -1, 64), ".")
		m.Range, m.Decimals = widened(m.Range, number), max(m.Decimals, len(decimals))
		m.traits[map[bool]string{true: "whole", false: "fraction"}[decimals == ""]] = true
		if number == 0 {
			m.traits["zero"] = true
		}
	} else {
		m.traits["prose"] = true
	}
}

func (m *Measured) addContainer(value gjson.Result) {
	var keys []string
	for key := range value.ForEach {
		keys = append(keys, key.String())
	}
	switch {
	case m.IsList:
		m.Size = widened(m.Size, float64(len(keys)))
	case m.traits["object"] || m.traits["array"]:
		m.Has = common(m.Has, keys)
	default:
		m.Has = keys
	}
	m.traits[map[bool]string{true: "array", false: "object"}[value.IsArray()]] = true
}

func (m *Measured) addText(text string) {
	m.traits["text"], m.Size = true, widened(m.Size, float64(utf8.RuneCountInString(text)))
	previous := rune(0)
	for i, r := range text {
		sign := signOf(r)
		switch m.signs[sign] = true; {
		case i == 0 && unicode.IsSpace(r):
			m.traits["leading-space"] = true
		case i == 0:
			m.traits["initial-"+string(sign)] = true
		case i == 1 && previous == '0' && sign == '0':
			m.traits["leading-zero"] = true
		case unicode.IsSpace(r) && unicode.IsSpace(previous):
			m.traits["double-space"] = true
		}
		previous = r
	}
	if unicode.IsSpace(previous) {
		m.traits["trailing-space"] = true
	}
	if strings.ContainsAny(text, "&<*_~`") {
		for trait, pattern := range markupTraits() {
			if pattern.MatchString(text) {
				m.traits[trait] = true
			}
		}
	}
}

// markupTraits are for signs that a page shows as they are in some positions, and not in these.
var markupTraits = sync.OnceValue(func() map[string]*regexp.Regexp {
	return map[string]*regexp.Regexp{
		"entity": regexp.MustCompile(`&#|&\w\w`), "tag": regexp.MustCompile(`<[a-zA-Z/!?]`), "emphasis": regexp.MustCompile("(^|\\W)[*_~`]+\\S"),
	}
})

// signOf is the character that stands for a class of them.
func signOf(r rune) rune {
	switch {
	case 'a' <= r && r <= 'z':
		return 'a'
	case 'A' <= r && r <= 'Z':
		return 'A'
	case '0' <= r && r <= '9':
		return '0'
	case r < utf8.RuneSelf || unicode.IsSpace(r) || !unicode.IsGraphic(r) || r == utf8.RuneError:
		return r
	case unicode.IsLetter(r):
		return 'é'
	}
	return '…'
}

// NumberIn reads a number, or a text that is one in plain decimals.
func NumberIn(value gjson.Result) (float64, bool) {
	// A text of more digits is an id.
	const longestNumber = 15
	text := value.Str
	if value.Type == gjson.Number {
		text = value.Raw
	} else if whole, _, _ := strings.Cut(text, "."); len(whole) > longestNumber || strings.Trim(strings.TrimPrefix(text, "-"), "0123456789.") != "" {
		return 0, false
	}
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil
}

// DateIn reads a text that starts with an ISO date.
func DateIn(value gjson.Result) (time.Time, bool) {
	if len(value.Str) < len(time.DateOnly) || value.Str[4] != '-' {
		return time.Time{}, false
	}
	date, err := time.Parse(time.DateOnly, value.Str[:len(time.DateOnly)])
	return date, err == nil
}

// IsWord reports whether a text is of the kind that code compares values with.
func IsWord(text string) bool {
	const longest = 32
	return text != "" && len(text) <= longest && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && r != '_' && r != '-' })
}

// Digest stands for a value in Bounds.
func Digest(text string) string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(text))) }

func widened(span []float64, numbers ...float64) []float64 {
	if all := slices.Concat(span, numbers); len(all) > 0 {
		return []float64{slices.Min(all), slices.Max(all)}
	}
	return nil
}

func common(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(key string) bool { return !slices.Contains(b, key) })
}

func union[T cmp.Ordered](a, b []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// Widen makes bounds cover a source, apart from its Values.
func Widen(bounds map[string]*template.Bounds, source map[string]*Measured) {
	for place, seen := range source {
		known := bounds[place]
		if known == nil {
			bounds[place] = new(seen.Bounds)
			continue
		}
		if traits := strings.Fields(known.Traits); !slices.Contains(traits, "object") && !slices.Contains(traits, "array") {
			known.Has = seen.Has
		} else if seen.traits["object"] || seen.traits["array"] {
			known.Has = common(known.Has, seen.Has)
		}
		known.Traits = strings.Join(union(strings.Fields(known.Traits), strings.Fields(seen.Traits)), " ")
		known.Signs = string(union([]rune(known.Signs), []rune(seen.Signs)))
		known.Size, known.Range, known.Decimals = widened(known.Size, seen.Size...), widened(known.Range, seen.Range...), max(known.Decimals, seen.Decimals)
	}
}

// Check fails for a source that is not within the bounds. It returns the words that are so only if the page's code does not spell them.
func Check(bounds map[string]*template.Bounds, source json.RawMessage) (words []string, err error) {
	measured := Measure(source, func(place string) bool { return bounds[place] != nil && bounds[place].IsList })
	for _, place := range slices.Sorted(maps.Keys(measured)) {
		// The top has no replies yet when an address is checked.
		if place == "" {
			continue
		}
		known, seen := bounds[place], measured[place]
		if fault := excess(known, seen); fault != "" {
			return nil, doubt("%.200s %s", describe(place), fault)
		} else if known.IsOpen && known.Values == "" {
			continue
		}
		values := strings.Fields(known.Values)
		for value := range seen.Distinct {
			if isKnown := slices.Contains(values, Digest(value)); !isKnown && !known.IsOpen {
				return nil, doubt("%.200s has a value that no sample had", describe(place))
			} else if !isKnown && IsWord(value) {
				words = append(words, value)
			}
		}
	}
	return words, nil
}

// excess completes a sentence about a place, or is "".
func excess(known *template.Bounds, seen *Measured) string {
	if known == nil {
		return "is new"
	}
	for _, key := range known.Has {
		if (seen.traits["object"] || seen.traits["array"]) && !slices.Contains(seen.Has, key) {
			return fmt.Sprintf("lacks %.100q", key)
		}
	}
	traits := strings.Fields(known.Traits)
	for trait := range strings.FieldsSeq(seen.Traits) {
		if !slices.Contains(traits, trait) {
			return "has a kind of value that was not tried (" + trait + ")"
		}
	}
	for _, sign := range seen.Signs {
		if !strings.ContainsRune(known.Signs, sign) {
			return fmt.Sprintf("has a character like %q, which was not tried", sign)
		}
	}
	switch {
	case !slices.Equal(widened(known.Size, seen.Size...), known.Size):
		return "is longer or shorter than any that was tried"
	case !slices.Equal(widened(known.Range, seen.Range...), known.Range) || seen.Decimals > known.Decimals:
		return "has a number or a date beyond those that were tried"
	}
	return ""
}
