package shape

import "strings"

// WithoutNotes takes Shorten's notes of what is left out from a decoded value, which then has
// the types of the whole.
func WithoutNotes(value any) any {
	switch value := value.(type) {
	case map[string]any:
		delete(value, "…")
		for name, member := range value {
			value[name] = WithoutNotes(member)
		}
	case []any:
		for i, item := range value {
			if text, _ := item.(string); i == len(value)-1 && strings.HasPrefix(text, "… ") && strings.HasSuffix(text, " more") {
				return value[:i]
			}
			value[i] = WithoutNotes(item)
		}
	}
	return value
}
