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

// Decoded is the value of JSON, with the digits of its numbers kept. It is nil for what is not JSON.
func Decoded(text []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return value
}
