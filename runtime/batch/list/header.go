package list

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// maxTitleLines is how much may stand above the header, comments aside.
	maxTitleLines = 20
	// noSeparator reads a table of one column, whose commas are text.
	noSeparator = '\x1F'
)

type header struct {
	line      int
	separator rune
	names     []string
	// isQuoted is set for a file that quotes its cells whether or not they need it.
	isQuoted bool
	// known is how many of the names stand for something.
	known int
}

// findHeader reads up to the first item, and holds its line. The header is nil if the items
// are JSON Lines or plain URLs.
func (r *reader) findHeader() (*header, error) {
	separators := []rune{',', ';', '\t', '|'}
	var best header
	var titles []int
	for len(titles) <= maxTitleLines {
		line, err := r.nextFilled()
		if errors.Is(err, io.EOF) && best.known == 0 && titles != nil && !r.urlsOnly {
			break
		}
		if err != nil {
			return nil, err
		}
		if separator, ok := declaredSeparator(line); ok && best.known == 0 {
			separators = []rune{separator}
			continue
		}
		if start := trim(line); best.known == 0 && (start == "[" || start == "{" || strings.HasPrefix(start, "[{")) {
			return nil, errors.New("nothing may stand above a JSON document; remove the lines before this one")
		}
		switch candidate := r.asHeader(line, separators); {
		// A title may happen to hold an input's name, so the next line gets its chance.
		case candidate.known > best.known:
			if best.known > 0 {
				titles = append(titles, best.line)
			}
			best = candidate
		case best.known > 0 || isJSONLine(line) || (r.urlsOnly && meansURL(line)):
			r.held = line
			for _, title := range titles {
				r.warn("line %d is taken for a title and skipped.", title)
			}
			if best.known == 0 || (r.urlsOnly && best.separator == noSeparator) {
				return nil, nil
			}
			return &best, nil
		case !isComment(line):
			titles = append(titles, r.line)
		}
	}
	r.line = titles[0]
	if r.urlsOnly {
		return nil, errors.New("expected a URL a line, starting with http:// or https://")
	}
	return nil, fmt.Errorf("expected a header that names some of %s", r.knownNames())
}

// declaredSeparator reads the "sep=;" line that Excel understands.
func declaredSeparator(line string) (rune, bool) {
	rest, found := strings.CutPrefix(strings.ToLower(strings.Trim(line, `" `)), "sep=")
	separator, _ := utf8.DecodeRuneInString(rest)
	return separator, found && rest != ""
}

// asHeader splits a line by the separator that gives the most known names.
func (r *reader) asHeader(line string, separators []rune) (best header) {
	// Folding drops punctuation, so an unsplit line is tried last.
	for _, separator := range append(slices.Clone(separators), noSeparator) {
		if separator != noSeparator && !strings.ContainsRune(line, separator) {
			continue
		}
		names, _ := newParser(strings.NewReader(line), separator, true).Read()
		candidate := header{line: r.line, separator: separator, isQuoted: strings.HasPrefix(line, `"`) && strings.HasSuffix(line, `"`)}
		strangers := 0
		for i, name := range names {
			if trim(name) != "" {
				candidate.names = names[:i+1]
			}
			if r.columnFor(name) != (column{}) {
				candidate.known++
			} else if fold(name) != "" {
				strangers++
			}
		}
		// A comment may mention a name, while "#" is also a common name for a column of row numbers.
		isRemark := isComment(line) && len(names) > 0 && fold(names[0]) != "" && strangers > 0
		if candidate.known > best.known && !isRemark && !isJSONLine(line) {
			best = candidate
		}
	}
	return best
}
