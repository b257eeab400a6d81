package template

import (
	"bytes"
	"encoding/json"
)

// JSON is json.Marshal for text that people and models read: the <, > and & of selectors
// and URLs stay as they are. An empty indent gives one line. No newline ends it.
func JSON(value any, indent string) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(text.Bytes(), []byte("\n")), err
}
