package document

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"apimemcp/internal/read/markup"
)

// maxLevel is the deepest level of a list, and of an outline, counted from 0.
const maxLevel = 8

// numerals has HTML's name for each of Word's ways to write a number, besides digits.
var numerals = map[string]string{"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}

// item is a paragraph's place in a list.
type item struct {
	list          string
	level, number int
	// label is the number as Word shows it, such as "Article 2.1" or "(b)". It is empty for a bullet.
	label string
}

// followListStyles gives a format that only names a list style the levels of that style.
func (w *wordWriter) followListStyles() {
	byStyle := map[string]*node{}
	for _, format := range w.listFormats {
		byStyle[format.value("styleLink")] = format
	}
	for id, format := range w.listFormats {
		if style := format.value("numStyleLink"); style != "" {
			w.listFormats[id] = byStyle[style]
		}
	}
}

// count gives a paragraph the next number of its list, or nil if it is in none.
func (w *wordWriter) count(paragraph *node) *item {
	list := cmp.Or(w.setting(paragraph, "numPr", "numId"), "0")
	if list == "0" {
		return nil
	}
	level, _ := strconv.Atoi(w.setting(paragraph, "numPr", "ilvl"))
	next := &item{list: list, level: min(max(level, 0), maxLevel)}
	// Lists of one format count on from each other, unless one is told to start anew.
	format, counter := w.lists[list].value("abstractNumId"), list
	if format != "" && w.lists[list].find("lvlOverride") == nil {
		counter = "format " + format
	}
	if w.counts[counter] == nil {
		w.counts[counter] = new([maxLevel + 1]int)
	}
	counts := w.counts[counter]
	counts[next.level]++
	clear(counts[next.level+1:])

	formats := index(w.listFormats[format].all("lvl"), "ilvl")
	overrides := index(w.lists[list].all("lvlOverride"), "ilvl")
	for level := next.level; level >= 0; level-- {
		key, slot := strconv.Itoa(level), "%"+strconv.Itoa(level+1)
		format := cmp.Or(overrides[key].find("lvl"), formats[key])
		first, _ := strconv.Atoi(cmp.Or(overrides[key].value("startOverride"), format.value("start"), "1"))
		number, kind := first+max(counts[level], 1)-1, format.value("numFmt")
		if level == next.level && kind != "" && kind != "bullet" && kind != "none" {
			next.number, next.label = number, cmp.Or(format.value("lvlText"), slot+".")
		}
		next.label = strings.ReplaceAll(next.label, slot, markup.Numeral(number, numerals[kind]))
	}
	return next
}

// startItem writes out a label that Markdown's numbers cannot give.
func (w *wordWriter) startItem(next *item) {
	tag, level := "ul", next.level
	if next.label == strconv.Itoa(next.number)+"." {
		tag = "ol"
	}
	if w.closeLists(level + 1); len(w.open) > level && (w.open[level] != tag || (level == 0 && tag == "ol" && next.list != w.openList)) {
		w.closeLists(level)
	}
	if len(w.open) <= level {
		fmt.Fprintf(w, `<%s start="%d">`, tag, next.number)
		// Levels that were skipped have no tag.
		w.open = append(append(w.open, make([]string, level-len(w.open))...), tag)
	}
	if level == 0 {
		w.openList = next.list
	}
	if w.WriteString("<li>"); tag == "ul" {
		w.text(next.label + " ")
	}
}

func (w *wordWriter) closeLists(keep int) {
	for ; len(w.open) > keep; w.open = w.open[:len(w.open)-1] {
		if tag := w.open[len(w.open)-1]; tag != "" {
			fmt.Fprintf(w, "</%s>", tag)
		}
	}
}
