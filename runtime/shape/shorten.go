package shape

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"apimemcp/runtime/template"
)

// PreviewChars is enough of a result to judge it by.
const PreviewChars = 2000

// Shorten returns valid JSON of the same shape in about limit bytes: the first items of
// each list and the start of each text, with a note of what is left out.
func Shorten(data json.RawMessage, limit int) json.RawMessage {
	if len(data) <= limit {
		return data
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	short := shortener{decoder: decoder, limit: limit}
	short.value()
	return short.out
}

// shortener reads JSON that is known to be valid, so it meets no errors.
type shortener struct {
	decoder *json.Decoder
	limit   int
	out     []byte
}

func (s *shortener) value() {
	const longestText, mostItems, mostMembers = 200, 3, 40
	token, _ := s.decoder.Token()
	switch token {
	case json.Delim('['):
		s.container("[]", mostItems, s.value, `"… %d more"`)
	case json.Delim('{'):
		s.container("{}", mostMembers, func() {
			s.value()
			s.out = append(s.out, ':')
			s.value()
		}, `"…":"%d more"`)
	default:
		if text, ok := token.(string); ok && utf8.RuneCountInString(text) > longestText {
			token = fmt.Sprintf("%.*s…", longestText, text)
		}
		scalar, _ := template.JSON(token, "")
		s.out = append(s.out, scalar...)
	}
}

func (s *shortener) container(brackets string, most int, write func(), rest string) {
	s.out = append(s.out, brackets[0])
	written, skipped := 0, 0
	for s.decoder.More() {
		if written < most && len(s.out) < s.limit {
			write()
			s.out = append(s.out, ',')
			written++
			continue
		}
		if brackets == "{}" {
			_, _ = s.decoder.Token()
		}
		_ = s.decoder.Decode(new(json.RawMessage))
		skipped++
	}
	_, _ = s.decoder.Token()
	if skipped > 0 {
		s.out = fmt.Appendf(s.out, rest, skipped)
	}
	s.out = append(bytes.TrimSuffix(s.out, []byte(",")), brackets[1])
}
