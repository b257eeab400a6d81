package static

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/dop251/goja"
)

// agreedDates matches the formats that goja reads as V8 does. Beyond them, both guess.
var agreedDates = sync.OnceValue(func() *regexp.Regexp {
	const (
		year    = `[12]\d{3}`
		month   = `(0?[1-9]|1[0-2])`
		day     = `(0?[1-9]|[12]\d|3[01])`
		name    = `(?i:jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?)`
		weekday = `((Mon|Tue|Tues|Wed|Wednes|Thu|Thurs|Fri|Sat|Satur|Sun)(day)?,? )?`
		seconds = `:[0-5]\d(:[0-5]\d(\.\d{1,9})?)?`
		offset  = `[+-]([01]\d|2[0-3]):?[0-5]\d`
		clock   = `(,? (([01]?\d|2[0-3])` + seconds + `(Z|\+[01]\d:[0-5]\d)?|(([01]?\d|2[0-3])` + seconds + `|` + month + seconds + ` (?i:[ap]m))` +
			`( (GMT|UTC|[ECMP][SD]T|(GMT|UTC)?` + offset + `))?))?`
		iso = `\d{4}(-(0[1-9]|1[0-2])(-(0[1-9]|[12]\d|3[01])(T([01]\d|2[0-3])` + seconds + `(Z|` + offset + `)?)?)?)?`
	)
	return regexp.MustCompile(`^(` + iso + `|(` + year + `-` + month + `-` + day + `|` + year + `/` + month + `/` + day + `|` + month + `/` + day + `/` + year +
		`|` + weekday + `(` + name + ` ` + day + `,?|` + day + ` ` + name + `,?) ` + year + `)` + clock + `)$`)
})

func (r *realm) correctDate(date *goja.Object) goja.Value {
	prototype := r.intrinsicPrototype("Date")
	r.withhold(prototype, "Date", "toLocaleString toLocaleDateString toLocaleTimeString toTemporalInstant")
	r.guardMethods(prototype, "toString toTimeString", func(r *realm, call goja.FunctionCall, original native) goja.Value {
		text := original(call)
		if text.String() != "Invalid Date" {
			r.declineDateText()
		}
		return text
	})
	r.guardMethods(date, "parse", func(r *realm, call goja.FunctionCall, original native) goja.Value {
		return original(goja.FunctionCall{Arguments: []goja.Value{r.dateText(call.Argument(0).String())}})
	})
	return r.guardConstructor(date, func(call goja.ConstructorCall) {
		if call.NewTarget == nil {
			r.declineDateText()
		}
		args := call.Arguments
		if len(args) != 1 {
			return
		}
		if object, ok := args[0].(*goja.Object); goja.IsString(args[0]) || ok && object.ClassName() != "Date" {
			args[0] = r.dateText(args[0].String())
		}
	})
}

func (r *realm) declineDateText() {
	r.decline("a Date as text", "It names the time zone in Chromium's words; use toISOString().")
}

// dateText returns text that goja parses to what V8 makes of the given text.
func (r *realm) dateText(text string) goja.Value {
	if !strings.ContainsAny(text, "0123456789") {
		return r.text("invalid")
	}
	if !agreedDates().MatchString(text) {
		r.decline(fmt.Sprintf("the date format of %.60q", text), "Return the text as it is, or pass its numbers to Date.UTC.")
	}
	return r.text(text)
}
