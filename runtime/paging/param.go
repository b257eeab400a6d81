package paging

import (
	"net/url"
	"strconv"
	"strings"

	"apimemcp/runtime/fault"
)

// IsOffset reports whether a parameter's name says that it counts rows from 0.
func IsOffset(param string) bool {
	name := strings.ToLower(param)
	return strings.Contains(name, "offset") || strings.Contains(name, "skip")
}

// Counted is the address that a page's number is counted up from: the one that was asked
// for, if a redirect took the parameter out of it. requested may be nil.
func Counted(requested, final *url.URL, param string) *url.URL {
	if requested != nil && requested.Query().Has(param) && !final.Query().Has(param) {
		return requested
	}
	return final
}

// NextURL counts param up by step; where it is absent or blank, current is the first page.
// The rest of the query keeps its order and spelling.
func NextURL(current *url.URL, param string, step int) (*url.URL, error) {
	next, pairs := *current, strings.Split(current.RawQuery, "&")
	if current.RawQuery == "" {
		pairs = nil
	}
	at, key, value := len(pairs), url.QueryEscape(param), ""
	for i, pair := range pairs {
		spelled, given, _ := strings.Cut(pair, "=")
		if name, _ := url.QueryUnescape(spelled); name == param {
			at, key, value = i, spelled, given
			break
		}
	}
	if value == "" {
		value = FirstPosition(param)
	}
	number, err := strconv.ParseUint(value, 10, 62)
	if err != nil {
		return nil, fault.New(fault.InvalidInput, "The URL's parameter %q is not a page number. Start from a number, or paginate with a next link.", param)
	}
	if at == len(pairs) {
		pairs = append(pairs, "")
	}
	pairs[at] = key + "=" + strconv.FormatUint(number+uint64(step), 10)
	next.RawQuery = strings.Join(pairs, "&")
	return &next, nil
}

// FirstPosition is a parameter's value on the first page.
func FirstPosition(param string) string {
	if IsOffset(param) {
		return "0"
	}
	return "1"
}
