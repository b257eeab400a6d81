package download

import (
	"cmp"
	"encoding/json"
	"math"
	"path"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"apimemcp/runtime/web"
)

var (
	imageKey = lazy(`(?i)image|img|photo|thumb|avatar|picture|banner|cover`)
	// passingKey hands on what the key above it says, as in {"cover": {"src": ...}}.
	passingKey = lazy(`(?i)^(\d+|src|url|href)$`)
	absolute   = lazy(`(?i)^https?://`)
)

// ImageURLs finds the URLs in a result's data that have an image's extension, or stand under
// a key that is named like one. Each comes once, in the order in which the .mjs finds them.
func ImageURLs(data json.RawMessage) []string {
	var urls []string
	seen := map[string]bool{}
	var walk func(value gjson.Result, underImageKey bool)
	walk = func(value gjson.Result, underImageKey bool) {
		switch {
		case value.IsArray():
			for _, element := range value.Array() {
				walk(element, underImageKey)
			}
		case value.IsObject():
			for _, m := range members(value) {
				walk(m.value, (underImageKey && passingKey().MatchString(m.key)) || imageKey().MatchString(m.key))
			}
		case absolute().MatchString(value.Str):
			target, err := web.ParseURL(value.Str)
			if err != nil || seen[target.String()] {
				return
			}
			if underImageKey || among(imageExtensions, path.Ext(target.EscapedPath())) {
				seen[target.String()], urls = true, append(urls, target.String())
			}
		}
	}
	walk(gjson.ParseBytes(data), false)
	return urls
}

type member struct {
	key   string
	value gjson.Result
}

// members lists an object as JavaScript does: keys that are array indexes first, by number.
func members(object gjson.Result) []member {
	var all []member
	for key, value := range object.ForEach {
		all = append(all, member{key.Str, value})
	}
	place := func(m member) uint64 {
		if index, err := strconv.ParseUint(m.key, 10, 32); err == nil && strconv.FormatUint(index, 10) == m.key {
			return index
		}
		return math.MaxUint32
	}
	slices.SortStableFunc(all, func(a, b member) int { return cmp.Compare(place(a), place(b)) })
	return all
}
