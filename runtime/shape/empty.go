package shape

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// IsEmpty reports whether compact JSON holds nothing but nulls, blank strings and empty containers.
func IsEmpty(text json.RawMessage) bool {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '{', '}', '[', ']', ',', ':':
		case 'n':
			i += len("ull")
		case '"':
			start := i
			for i++; text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
			if isName := i+1 < len(text) && text[i+1] == ':'; !isName && strings.TrimSpace(gjson.ParseBytes(text[start:i+1]).Str) != "" {
				return false
			}
		default:
			return false
		}
	}
	return true
}
