package analysis

import (
	"slices"
	"strings"

	"github.com/dop251/goja/file"
	"github.com/xrash/smetrics"

	"apimemcp/compiler/diag"
	"apimemcp/compiler/internal/syntax"
)

// These are the names that scripts use most.
const (
	usualGlobals wordList = " document window location Object Number String Promise console parseInt parseFloat JSON Array Math fetch" +
		" encodeURIComponent decodeURIComponent "
	usualMembers wordList = " querySelector querySelectorAll getElementById getElementsByClassName getElementsByTagName getElementsByName" +
		" getAttribute hasAttribute textContent innerText innerHTML outerHTML className classList tagName parentElement parentNode children" +
		" childNodes nextElementSibling previousElementSibling firstElementChild lastElementChild closest dataset length forEach href title value "
	usualMethods wordList = " map filter find findIndex forEach flatMap reduce reverse push join slice includes indexOf" +
		" trim split replace replaceAll match matchAll startsWith endsWith substring toLowerCase toUpperCase toString toFixed "
)

// usualFunctions has fround only so that it is not taken for round.
var usualFunctions = map[string]wordList{
	"JSON": " parse stringify ", "Array": " from isArray ", "Object": " keys values entries fromEntries assign ", "Math": " round fround floor ",
}

// meant is the word from which name differs only in case, or by one letter or swap. It is empty if there is none, or if name is a word itself.
func (w wordList) meant(name string) string {
	if w.has(name) {
		return ""
	}
	const leastDistinct = 6
	name = strings.ToLower(name)
	for word := range strings.FieldsSeq(string(w)) {
		lower := strings.ToLower(word)
		// With another letter, a short word is often another word: Math and path.
		if len(word) < leastDistinct && (strings.Trim(name, lower) != "" || strings.Trim(lower, name) != "") {
			continue
		}
		// A changed letter costs two edits, as does a swap.
		if gap := len(word) - len(name); gap >= -1 && gap <= 1 && smetrics.WagnerFischer(lower, name, 1, 1, 2) <= 2 {
			return word
		}
	}
	return ""
}

// lintGlobalSpelling passes over a plural such as locations, which is a likely name for a page's data.
func (a *analyzer) lintGlobalSpelling(name string, at file.Idx) {
	if isBuiltIn(name) || windowNames.has(name) {
		return
	}
	if meant := usualGlobals.meant(name); meant != "" && !strings.EqualFold(name, meant+"s") {
		a.misspelt(at, "There is no global "+quote(name)+".", "Write "+meant+". If the page itself defines it, write window."+name+".")
	}
}

func (a *analyzer) lintMemberSpelling(receiver value, name string, at file.Idx) {
	var native string
	if receiver.kinds == 0 && len(receiver.objects) == 1 {
		native = receiver.objects[0].native
	}
	owner, usual := native, usualFunctions[native]
	if (native == "document" || receiver.only(element|lists|guessed)) && methodOf(name) == unlisted {
		owner, usual = "The DOM", usualMembers
	}
	if meant := usual.meant(name); meant != "" {
		a.misspelt(at, owner+" has no "+quote(name)+".", "Write "+meant+".")
	}
}

// lintMethodSpelling is for a call on a string, a number or an array, whose fields may have any name but whose methods may not.
func (a *analyzer) lintMethodSpelling(c call, receiver value) {
	isOther := func(o *object) bool { return o.literal == nil && (!o.isList || o.fields[c.name] != nil) }
	if receiver.empty() || receiver.has(web|foreign) || slices.ContainsFunc(receiver.objects, isOther) || methodOf(c.name) != unlisted {
		return
	}
	if meant := usualMethods.meant(c.name); meant != "" {
		a.misspelt(c.at, "There is no method "+quote(c.name)+".", "Write "+meant+".")
	}
}

func (a *analyzer) misspelt(at file.Idx, message, suggestion string) {
	if !slices.ContainsFunc(a.Findings, func(f syntax.Finding) bool { return f.Message == message }) {
		a.report(diag.Warning, diag.UnknownName, at, message, suggestion)
	}
}
