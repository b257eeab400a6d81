package schema

import "apimemcp/runtime/fault"

// Limits on what a caller sends.
const (
	MaxDepth = 200
	MaxItems = 100_000
)

// CheckDepth refuses JSON that nests past MaxDepth, before anything recurses into it.
func CheckDepth(text []byte) error {
	depth, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '[' || c == '{':
			if depth++; depth > MaxDepth {
				return fault.New(fault.InvalidInput, "The JSON nests more than %d levels deep. Flatten it.", MaxDepth)
			}
		case c == ']' || c == '}':
			depth--
		}
	}
	return nil
}
