package compiler

import (
	"bytes"
	"encoding/json"
	"errors"

	"apimemcp/compiler/internal/syntax"
	"apimemcp/runtime/template"
)

// RequestsFile is the stored form of a template of kind request.
type RequestsFile struct {
	Requests json.RawMessage `json:"requests"`
	Script   string          `json:"script,omitempty"`
}

// ParseRequestsFile reads the file. The requests themselves are for Compile to check.
func ParseRequestsFile(text string) (RequestsFile, error) {
	var file RequestsFile
	if err := syntax.DecodeJSON(text, &file); err != nil {
		return RequestsFile{}, err
	}
	if !bytes.HasPrefix(file.Requests, []byte("[")) {
		return RequestsFile{}, errors.New(`The file has no "requests" array. Its form is {"requests": [{"url": "https://…"}]}.`)
	}
	return file, nil
}

// Encode gives indented JSON that keeps the order of the author's fields.
func (f RequestsFile) Encode() string {
	text, _ := template.JSON(f, "  ") // Requests that are not JSON are refused by Compile, and never stored.
	return string(text) + "\n"
}
