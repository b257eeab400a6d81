package derive

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"
	"golang.org/x/net/html"

	"apimemcp/runtime/derived"
	"apimemcp/runtime/template"
)

// variation is one way to change a source. What it has no function for stays as it is.
type variation struct {
	// what completes "when the JSON has".
	what string
	// snippets make up a new text, and inAddress one for a part of the page's address. text comes before either.
	snippets, inAddress []string
	text                func(c *chance, old string) string
	// number is also given the texts that are numbers, and year the dates.
	number func(c *chance, old float64) float64
	year   func(c *chance) int
	flag   func(c *chance, old bool) bool
	list   func(v *varier, place string, entries []entry) []entry
}

// entry is one of a container's. An array's have no key.
type entry struct{ key, raw string }

// chance gives the values of one place. Each place has its own, so that no two stay equal by accident, and all are repeatable.
type chance struct {
	*rand.Rand
	// turn counts the values that were changed, and taken has the numbers among them.
	turn  int
	taken map[float64]bool
}

// varier applies a variation to the places that it wants.
type varier struct {
	*deriver
	variation
	wants   func(place string) bool
	chances map[string]*chance
	changed map[string]bool
}

// vary returns the changed source, and the places that it changed.
func (d *deriver) vary(source json.RawMessage, how variation, wants func(place string) bool) (json.RawMessage, []string) {
	v := &varier{d, how, wants, map[string]*chance{}, map[string]bool{}}
	return json.RawMessage(v.rewrite(gjson.ParseBytes(source), "")), slices.Sorted(maps.Keys(v.changed))
}

func (v *varier) chance(place string) *chance {
	if v.chances[place] == nil {
		seed := func(text string) uint64 { return uint64(crc32.ChecksumIEEE([]byte(text))) }
		v.chances[place] = &chance{Rand: rand.New(rand.NewPCG(seed(place), seed(v.what))), taken: map[float64]bool{}}
	}
	return v.chances[place]
}

func (v *varier) rewrite(value gjson.Result, place string) string {
	if v.Bounds[place] == nil {
		return value.Raw
	} else if value.Type != gjson.JSON {
		return v.scalar(value, place)
	}
	var entries []entry
	for key, member := range value.ForEach {
		if !v.isList(place) {
			entries = append(entries, entry{key.Raw, v.rewrite(member, derived.Below(place, key.String()))})
		} else if entries = append(entries, entry{raw: v.rewrite(member, place+derived.Entries)}); value.IsObject() {
			entries[len(entries)-1].key = v.scalar(key, place+derived.Keys)
		}
	}
	if v.list != nil && v.isList(place) && len(entries) > 0 && v.wants(place) {
		if changed := v.list(v, place, slices.Clone(entries)); !slices.Equal(changed, entries) {
			entries, v.changed[place] = changed, true
		}
	}
	var written []string
	keys := map[string]bool{}
	for _, e := range entries {
		if value.IsArray() {
			written = append(written, e.raw)
		} else if !keys[e.key] {
			written, keys[e.key] = append(written, e.key+":"+e.raw), true
		}
	}
	return value.Raw[:1] + strings.Join(written, ",") + map[bool]string{true: "]", false: "}"}[value.IsArray()]
}

func (v *varier) scalar(value gjson.Result, place string) string {
	if !v.wants(place) {
		return value.Raw
	}
	changed := v.newValue(value, place, v.chance(place))
	if changed == nil || changed == value.Value() {
		return value.Raw
	}
	v.changed[place] = true
	raw, _ := template.JSON(changed, "")
	return string(raw)
}

// newValue is nil for a value that the variation leaves alone.
func (v *varier) newValue(value gjson.Result, place string, c *chance) any {
	defer func() { c.turn++ }()
	number, isNumber := derived.NumberIn(value)
	_, isDate := derived.DateIn(value)
	snippets := v.snippets
	if isInAddress(place) {
		snippets = v.inAddress
	}
	switch {
	case value.IsBool() && v.flag != nil:
		return v.flag(c, value.Bool())
	case isNumber && v.number != nil:
		if number = v.number(c, number); isInAddress(place) && (number < 1 || number != math.Trunc(number)) {
			return nil
		} else if value.Type == gjson.Number {
			return number
		}
		return strconv.FormatFloat(number, 'f', -1, 64)
	case isDate && v.year != nil:
		// The first and the last hour show a page that gives the day in another time zone.
		rest := hourOfDate.ReplaceAllString(value.Str[len(time.DateOnly):], []string{"${1}00:", "${1}23:"}[c.turn%2])
		return fmt.Sprintf("%d-%02d-%02d%s", v.year(c), 1+c.IntN(12), 1+c.IntN(28), rest)
	case isNumber || isDate || value.Type != gjson.String:
		return nil
	case v.text != nil:
		return v.text(c, value.Str)
	case len(snippets) == 0:
		return nil
	}
	// Texts that differ keep rows apart, where a page goes by them.
	return snippets[0] + scramble(c, "xx") + strings.Join(snippets[1:], "")
}

var (
	hourOfDate = regexp.MustCompile(`^([T ])\d\d:`)
	// describedValue matches what comes before a value in a tag or in JSON, and the first digit of a number.
	describedValue = regexp.MustCompile(`\b(content|href|value)="|"\s*:\s*("|-?\d)`)
)

// redescribed has other values in the parts of a page that only describe it.
func redescribed(markup []byte) (changed []byte) {
	for token := range derived.Tokens(string(markup)) {
		switch {
		case !token.Describes:
			changed = append(changed, token.Raw...)
		case token.Type == html.TextToken && !describedValue.MatchString(token.Raw):
			changed = append(changed, "7"+token.Raw+"7"...)
		case token.Type == html.TextToken:
			changed = append(changed, describedValue.ReplaceAllString(token.Raw, "${0}7")...)
		default:
			changed = append(changed, describedValue.ReplaceAllString(token.String(), "${0}7")...)
		}
	}
	return changed
}

// scramble replaces letters and digits by others, and leaves a URL's scheme and escapes.
func scramble(c *chance, text string) string {
	scheme := max(0, strings.Index(text, "://"))
	changed := []rune(text[scheme:])
	for i := 0; i < len(changed); i++ {
		r := changed[i]
		for _, class := range []string{"abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"} {
			if at := strings.IndexRune(class, r); at >= 0 {
				changed[i] = rune(class[(at+1+c.IntN(len(class)-1))%len(class)])
			}
		}
		if other := r + 2*(1+c.Int32N(8)); r > unicode.MaxASCII && unicode.IsLetter(r) && unicode.IsLetter(other) {
			changed[i] = other
		} else if r == '%' {
			i += 2
		}
	}
	return text[:scheme] + string(changed)
}

// near is a number that the place has not had, of about the same size and with as many decimals.
func near(c *chance, old float64) float64 {
	_, decimals, _ := strings.Cut(strconv.FormatFloat(old, 'f', -1, 64), ".")
	scale := math.Pow10(min(len(decimals), 6))
	units := math.Round(math.Min(math.Abs(old)*scale, 1e15)*(0.5+1.5*c.Float64())) + 1
	for c.taken[units/scale] || units/scale == math.Abs(old) {
		units++
	}
	c.taken[units/scale] = true
	return math.Copysign(units/scale, old)
}

var (
	otherValues = variation{what: "other values", text: scramble, number: near, year: func(c *chance) int { return 2000 + c.IntN(60) }}
	// Pages give small numbers a meaning, as they do words.
	smallValues = variation{
		what: "short texts and small numbers", year: func(*chance) int { return 1971 },
		text:   func(c *chance, _ string) string { return scramble(c, "aA"[c.turn%2:][:1]) },
		number: func(c *chance, _ float64) float64 { return float64(1 + c.turn%9) },
	}
	// These show whether rows are grouped, and how ties are broken.
	fewValues = variation{
		what:   "values that repeat",
		text:   func(c *chance, _ string) string { return []string{"Qzv", "kwx", "Dxj"}[c.IntN(3)] },
		number: func(c *chance, _ float64) float64 { return float64(11 + c.IntN(3)) },
	}
	otherFlags = variation{what: "true for false", flag: func(c *chance, old bool) bool { return old == (c.turn > 0 && c.IntN(2) == 0) }}

	// unusualValues widen the bounds of open places, each in ways of its own.
	unusualValues = []variation{
		{
			what:      "long texts and large numbers",
			snippets:  []string{"q", strings.Repeat(" quite a long text", 120)},
			inAddress: []string{"q", strings.Repeat("q", 1000)},
			number: func(c *chance, old float64) float64 {
				return math.Min(math.Round(max(1e9, 1000*old))+float64(c.IntN(1e6)), 9e15)
			},
			year: func(*chance) int { return 2099 },
		},
		{
			what: "other letters, and fractions", snippets: []string{"Z", " x9", " x10", " éÑ日本", " …–€", " 😀"}, inAddress: []string{"Z", "9", "-x", "_x", ".x"},
			number: func(c *chance, old float64) float64 { return math.Trunc(old) + float64(1+c.IntN(999))/1e3 },
		},
		{
			what: "punctuation, and negative numbers", snippets: []string{"7", ".", ",", ":", ";", "!", "?", " (x)", "/", "-", "+", "=", "%", "$", "@", "#", "'", "_x"},
			inAddress: []string{"7", "%20", "%C3%A9x"}, number: func(c *chance, old float64) float64 { return -near(c, 1e6+math.Abs(old)) },
		},
		{
			what: "markup, and long fractions", inAddress: []string{"x", "+x"},
			snippets: []string{"x", " & x", " &amp;", " R&D", " x < y > z", " <b>x</b>", ` "x"`, " *x*", " _x_", " `x`", " ~~x~~", " [x](y)", " {{x}}", ` \x`, " | ^"},
			number:   func(c *chance, old float64) float64 { return math.Trunc(old) + (c.Float64()+1)/3e4 },
		},
		{what: "other spacing", snippets: []string{" ", "  x", "\nx", "\tx", "\u00a0x", " "}},
		{what: "blanks and zeros", text: func(*chance, string) string { return "" }, number: func(*chance, float64) float64 { return 0 }},
	}

	reversed = variation{what: "its entries in another order", list: func(_ *varier, _ string, entries []entry) []entry {
		slices.Reverse(entries)
		return entries
	}}
	shuffled = variation{what: "its entries in no order", list: func(v *varier, place string, entries []entry) []entry {
		v.chance(place).Shuffle(len(entries), func(i, j int) { entries[i], entries[j] = entries[j], entries[i] })
		return entries
	}}
	doubled = variation{what: "an entry twice", list: func(_ *varier, _ string, entries []entry) []entry {
		if len(entries) > 1 && entries[0].key == "" {
			entries[len(entries)-1] = entries[0]
		}
		return entries
	}}
	single  = variation{what: "one entry", list: func(_ *varier, _ string, entries []entry) []entry { return entries[:1] }}
	emptied = variation{what: "no entries", list: func(v *varier, place string, entries []entry) []entry {
		if isInList(place) && v.chance(place).IntN(2) == 0 {
			return entries
		}
		return nil
	}}
)

func isInList(place string) bool { return strings.Contains(place, derived.Entries) }

const moreEntries = "more entries"

// grown fills lists with copies of their entries, which have other values where any will do: an outer list to a size, and an inner one by a few.
func grown(size, more int) variation {
	return variation{what: moreEntries, list: func(v *varier, place string, entries []entry) []entry {
		copier := &varier{v.deriver, otherValues, v.isOpen, v.chances, map[string]bool{}}
		known, wanted := len(entries), max(size, len(entries)+more)
		if isInList(place) {
			wanted = known + more*v.chance(place).IntN(2)
		}
		spareKeys := slices.Sorted(maps.Keys(v.sampled[place+derived.Keys]))
		for i := range wanted - known {
			copied := entry{entries[i%known].key, copier.rewrite(gjson.Parse(entries[i%known].raw), place+derived.Entries)}
			if copied.key != "" && v.isOpen(place+derived.Keys) {
				copied.key = copier.scalar(gjson.Parse(copied.key), place+derived.Keys)
			} else if copied.key != "" {
				key, _ := template.JSON(spareKeys[i%len(spareKeys)], "")
				copied.key = string(key)
			}
			entries = append(entries, copied)
		}
		return entries
	}}
}
