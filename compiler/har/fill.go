package har

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"apimemcp/compiler/words"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// parts is a value as a template writes it: text, a slot, and text again.
type parts struct{ before, slot, after string }

func (p parts) text() string { return p.before + p.slot + p.after }

func (p parts) join(escape func(string) string) string {
	return escape(p.before) + p.slot + escape(p.after)
}

func slot(name string) parts { return parts{slot: "{" + name + "}"} }

func hasSlots(text string) bool {
	return template.FillSlots(text, func(template.Slot) (string, bool) { return "", true }) != text
}

// fill decides where a field's value comes from on a run. It reports false for one that stays as recorded.
func (b *builder) fill(c *call, f field) (parts, bool) {
	if f.selects() && (f.place == inJSON || !hasSlots(f.value)) {
		return parts{before: f.value}, false
	}
	for _, choose := range []func(*call, field) parts{b.asLogin, b.asTyped, b.asIssued, b.asSecret, b.asInput} {
		if chosen := choose(c, f); chosen.slot != "" && !hasSlots(chosen.before+chosen.after) {
			return chosen, true
		}
	}
	return parts{before: f.value}, false
}

// asLogin takes what signs in from the vault. Any other password is a secret input.
func (b *builder) asLogin(c *call, f field) (chosen parts) {
	switch {
	case f.isPassword() && c.signsIn():
		b.login(c).Password, chosen = f.value, slot("vault:password")
	case f.isPassword() || (f.value != "" && words.IsPrivateNumber(f.name)) || (template.IsPasswordName(f.name) && integer().MatchString(f.value)):
		chosen = b.declare(&input{name: f.name, field: f, secret: true, required: true})
	case userName().MatchString(f.name) && (c.signsIn() || c.isFirstStage) && c.user().key == f.key:
		b.login(c).Username, chosen = f.value, slot("vault:username")
	}
	if typed := b.typedIn(c, f); typed != nil && chosen.slot != "" {
		b.reached[typed] = true
	}
	return chosen
}

func (b *builder) asTyped(c *call, f field) parts {
	typed := b.typedIn(c, f)
	if typed == nil || f.list != nil || (b.secretIn(f) != "" && b.secretIn(f) != typed.Value) {
		return parts{}
	}
	// A page that only gives a token does not decide what the call acts on.
	b.reached[typed] = b.reached[typed] || !typed.InAddress || c == b.main || b.steered[c]
	in := &input{name: cmp.Or(typed.Name, f.name), field: f, typed: typed, required: true, secret: typed.Secret}
	if typed.InAddress && (f.place != inPath || !isID(f.value)) {
		in.required, in.hasDefault = false, true
	}
	if plainLines(f.value) == plainLines(typed.Value) {
		return b.declare(in)
	}
	in.field = field{place: inQuery, value: typed.Value}
	chosen, at := b.declare(in), wordAt(f.value, typed.Value)
	chosen.before, chosen.after = f.value[:at], f.value[at+len(typed.Value):]
	// Within JSON that is itself a value, the input needs JSON's escapes.
	if before, quoted := strings.CutSuffix(chosen.before, `"`); quoted && strings.HasPrefix(chosen.after, `"`) && strings.ContainsAny(f.value[:1], "{[") {
		return parts{before, strings.Replace(chosen.slot, "}", ":json}", 1), chosen.after[1:]}
	}
	return chosen
}

// asIssued captures a token from the reply that issued it, and so an id that follows from an input.
func (b *builder) asIssued(c *call, f field) parts {
	scheme, value := f.scheme()
	isID := idName().MatchString(f.name) || b.isWildcard(c, f)
	isToken := f.isCredential() || words.IsCSRFToken(f.name) ||
		(!isID && f.place != inPath && (isOpaque(value) || f.place == inForm && len(value) >= 9 && integer().MatchString(value)))
	mayFollow := isID && (b.followsLists || b.differs(c, f))
	// A form's own state, such as the revision that it edits, is taken from its page too.
	isToken = isToken || (!isID && b.offers(c, f, `input[type=hidden][name="%s"]`))
	if (!isToken && !mayFollow) || f.list != nil || cursorName().MatchString(f.name) {
		return parts{}
	}
	found := b.trace(c, f, value)
	switch {
	case found == nil || (found.from.operation == c.operation && !f.isCredential()):
		return parts{}
	case found.inList && !f.isCredential() && !b.followsLists:
		return parts{}
	case !isToken && found.from.carries(value):
		return parts{}
	case !isToken && !slices.ContainsFunc(found.from.fields, func(f field) bool { return b.differs(found.from, f) || b.typedIn(found.from, f) != nil }):
		return parts{}
	}
	if b.isShared(found.from) {
		return parts{before: scheme, slot: slot(b.signedInBy.token(found, secretName(f))).slot}
	}
	b.need(found.from)
	b.steered[found.from] = b.steered[found.from] || !isToken
	captures := b.chain[found.from]
	names := slices.Sorted(maps.Keys(captures))
	at := slices.IndexFunc(names, func(name string) bool {
		return reflect.DeepEqual(captures[name], found.capture)
	})
	if at < 0 {
		at, names = 0, []string{b.unique(secretName(f))}
		captures[names[0]] = found.capture
	}
	if f.place == inJSON && f.isText() {
		names[at] += ":text"
	}
	return parts{before: scheme, slot: slot(names[at]).slot}
}

// secretIn is the longest credential that is, or is a part of, a field's value.
func (b *builder) secretIn(f field) (found string) {
	text := f.value + "\n" + strings.Join(f.list, "\n")
	for secret := range b.secrets {
		if strings.Contains(text, secret) && cmp.Or(len(secret)-len(found), strings.Compare(secret, found)) > 0 {
			found = secret
		}
	}
	return found
}

var secretInText = pattern(`(?i)(passw(or)?d|secret|token|api[-_]?key)\w*\\?["']?\s*[:=>]\s*\\?["']?[^\s"'<&$]`)

// asSecret sends from the vault a credential that no reply issued.
func (b *builder) asSecret(c *call, f field) parts {
	scheme, value := f.scheme()
	switch {
	case f.isCredential():
		// Of several, the last is the least likely to have expired.
		if seen := c.operation.values(f); c == b.main && seen != nil {
			scheme, value = seen[len(seen)-1].scheme()
		}
	case f.place == inHeader && isOpaque(value) && f.name != "If-Match":
	case f.looksLikeKey() && !c.operation.varies(f):
	case b.secretIn(f) == "" && (f.place == inPath || !secretInText().MatchString(f.value)):
		return parts{}
	case f.place != inHeader && f.isText() && strings.Contains(strings.TrimSpace(value), " ") && !strings.ContainsAny(strings.TrimSpace(value)[:1], "<{["):
		// Prose that mentions a secret is still the caller's to write.
		return b.declare(&input{name: f.name, field: f, secret: true, required: true})
	case f.place == inPath || !f.isText() || f.list != nil:
		b.err = errors.New("It holds a credential where a template cannot take one from the vault.")
	}
	origin := web.Origin(c.url)
	if b.tokens[origin] == nil {
		b.tokens[origin] = map[string]string{}
	}
	names := b.tokens[origin]
	if names[value] == "" {
		taken := slices.Collect(maps.Values(names))
		names[value] = words.Numbered(secretName(f), "_", func(name string) bool {
			return slices.Contains(taken, name) || name == "origin" || !template.VaultField(name).IsToken()
		})
	}
	if b.login(c).Tokens[names[value]] = value; words.IsCSRFToken(f.name) {
		b.note("No recorded reply issued its %s, so the saved one is sent until it expires. Record again from the loading of the page.", f.name)
	}
	return parts{before: scheme, slot: slot("vault:" + names[value]).slot}
}

func secretName(f field) string {
	if f.name == "Authorization" {
		return "token"
	}
	return inputName(strings.Join(words.ASCII(strings.TrimPrefix(f.name, "X-")), "_"), "id")
}

func (b *builder) isWildcard(c *call, f field) bool {
	return f.place == inPath && c.operation.segments[f.index()] == wildcard
}

// differs reports whether a field was not the same in two recordings.
func (b *builder) differs(c *call, f field) bool {
	recurs := slices.ContainsFunc(c.operation.samples, func(other *call) bool {
		same, _ := other.field(f.place, f.key)
		return other.recording != c.recording && same.value == f.value
	})
	return f.place != inHeader && !f.isCredential() && !f.isClock() && len(c.operation.recordings()) > 1 && !recurs
}

// manyFields is where a request's fields are no longer all offered as inputs.
const manyFields = 60

func (b *builder) asInput(c *call, f field) parts {
	op := c.operation
	in := &input{name: f.name, field: f, seen: op.values(f)}
	if f.place == inPath {
		in.name = pathInputName(c, f)
	}
	_, inModel := c.field(f.place, f.key)
	always := len(in.seen) == len(op.samples)
	// With a second recording or typed values to go by, what stayed the same is part of the call.
	isSettled := len(op.recordings()) > 1 || b.typed[c.recording] != nil || len(c.fields) > manyFields
	isPaging := pagingName().MatchString(f.name) || cursorName().MatchString(f.name)
	switch {
	case f.isPersonal():
		in.required = always
	case f.place != inQuery && hasSlots(f.value+strings.Join(f.list, "")):
		// As a value, text in braces stays text.
		in.hasDefault = true
	case f.isClock() || (f.place == inQuery && (f.name == "" || !strings.Contains(f.raw, "="))):
		return parts{}
	case f.place == inHeader:
		in.name = strings.ToLower(strings.TrimPrefix(f.name, "X-"))
		if in.hasDefault = true; c != b.main || len(op.recordings()) < 2 || !op.varies(f) || f.name == "Referer" || f.name == "Origin" {
			return parts{}
		}
	case b.makes != nil:
		return parts{}
	case c != b.main:
		if shared := b.sharing(in); shared != nil {
			return slot(shared.name)
		} else if in.required = true; !b.steered[c] || !b.differs(c, f) {
			return parts{}
		}
	case f.place == inPath:
		if in.required = true; !b.isWildcard(c, f) {
			return parts{}
		}
	case !inModel || !always || cursorName().MatchString(f.name):
	case f.isLaterPage() && !c.mayWrite() && !b.keepsPage:
		// Only a sample shows whether pages count from 0 or from 1. Without one, the site chooses.
		if at := slices.IndexFunc(in.seen, func(other field) bool { return !other.isLaterPage() }); at >= 0 {
			in.field, in.hasDefault = in.seen[at], true
		}
	case op.varies(f) && !isPaging:
		in.required = !b.isWhole
	case b.isWhole && filterName().MatchString(f.name):
		in.hasDefault = true
	case (isSettled && !isPaging) || b.offers(c, f, `[type=submit][name="%s"]`):
		return parts{}
	default:
		// A write must not send the recorded values again unasked.
		in.required = c.mayWrite() && !isPaging && !slices.Contains([]string{"", "true", "false", "[]", "{}"}, f.value)
		in.hasDefault = !in.required
	}
	if f.place == inJSON && f.raw == "null" && !op.varies(f) {
		return parts{}
	}
	// Examples are there to be run, and those of a write never are.
	in.isFilter = b.isWhole && !in.required && !in.hasDefault && !isPaging && !f.isPersonal()
	in.unexampled = in.isFilter || !inModel || cursorName().MatchString(f.name) || c.mayWrite() || f.isPersonal()
	return b.declare(in)
}
