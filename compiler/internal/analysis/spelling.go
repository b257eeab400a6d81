package analysis

import (
	"slices"
	"strings"

	"github.com/dop251/goja/file"
	"github.com/xrash/smetrics"

	"apimemcp/compiler/diag"
	"apimemcp/compiler/internal/syntax"
)

// These are the names that scripts use most, of those that are long enough for a slip to be no other word.
const (
	usualGlobals wordList = " document window location Object Number String Promise console parseInt parseFloat "
	usualMembers wordList = " querySelector querySelectorAll getElementById getElementsByClassName getElementsByTagName getElementsByName" +
		" getAttribute hasAttribute textContent innerText innerHTML outerHTML className classList tagName parentElement parentNode children" +
		" childNodes nextElementSibling previousElementSibling firstElementChild lastElementChild closest dataset length forEach "
)

// meant is the word from which name differs only in case, or by one letter or swap. It is empty if there is none.
func (w wordList) meant(name string) string {
	for word := range strings.FieldsSeq(string(w)) {
		// A changed letter costs two edits, as does a swap.
		if gap := len(word) - len(name); gap >= -1 && gap <= 1 && smetrics.WagnerFischer(strings.ToLower(word), strings.ToLower(name), 1, 1, 2) <= 2 {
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
	isDocument := receiver.kinds == 0 && len(receiver.objects) == 1 && receiver.objects[0].native == "document"
	if !isDocument && !receiver.only(element|lists|guessed) || usualMembers.has(name) || methodOf(name) != unlisted {
		return
	}
	if meant := usualMembers.meant(name); meant != "" {
		a.misspelt(at, "The DOM has no "+quote(name)+".", "Write "+meant+".")
	}
}

func (a *analyzer) misspelt(at file.Idx, message, suggestion string) {
	if !slices.ContainsFunc(a.Findings, func(f syntax.Finding) bool { return f.Message == message }) {
		a.report(diag.Warning, diag.UnknownName, at, message, suggestion)
	}
}
