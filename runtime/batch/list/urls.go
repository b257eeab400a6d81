package list

import (
	"errors"
	"strings"

	"apimemcp/runtime/batch"
)

// plainURL reads a line of a list that has no columns. Commas and semicolons inside a URL are its own.
func plainURL(line string) (batch.Item, error) {
	url := strings.TrimFunc(line, isPadding)
	if at := strings.IndexFunc(url, isBlank); at >= 0 && isComment(url[at:]) {
		url = strings.TrimFunc(url[:at], isPadding)
	}
	url, quoted := unquote(url)
	lower := strings.ToLower(url)
	switch {
	case quoted:
	case strings.Contains(lower, ",http://"), strings.Contains(lower, ",https://"), strings.Contains(lower, ";http://"), strings.Contains(lower, ";https://"),
		strings.ContainsFunc(url, isBlank), strings.HasPrefix(url, `"`):
		return batch.Item{}, errors.New("the line is not just one URL; put a URL with spaces in quotes, or give columns a header that names one of them url")
	}
	if url == "" {
		return batch.Item{}, errors.New("the URL is empty")
	}
	return batch.Item{URL: url}, nil
}

func unquote(text string) (inner string, quoted bool) {
	for _, marks := range [][2]string{{`"`, `"`}, {"'", "'"}, {"<", ">"}, {"“", "”"}} {
		inner, opened := strings.CutPrefix(text, marks[0])
		inner, closed := strings.CutSuffix(inner, marks[1])
		if opened && closed && !strings.Contains(inner, marks[1]) {
			return trim(inner), true
		}
	}
	return text, false
}

// meansURL tells a first URL, even a mistyped one, from a title above the list.
func meansURL(line string) bool {
	bare, _ := unquote(strings.TrimFunc(line, isPadding))
	return !isComment(line) && (strings.Contains(bare, "://") || (strings.ContainsAny(bare, "./") && !strings.ContainsFunc(bare, isBlank)))
}
