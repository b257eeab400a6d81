package compiler

import (
	"bytes"
	"encoding/json"
	"errors"

	"apimemcp/compiler/internal/syntax"
	"apimemcp/runtime/template"
)

// StepsFile is the stored form of a template of kind action-sequence.
type StepsFile struct {
	StartURL string          `json:"startUrl"`
	Steps    json.RawMessage `json:"steps"`
	Script   string          `json:"script,omitempty"`
	// Cookies are found only in older recordings.
	Cookies json.RawMessage `json:"cookies,omitempty"`
}

// ParseStepsFile reads the file. The steps themselves are for Compile to check.
func ParseStepsFile(text string) (StepsFile, error) {
	var file StepsFile
	if err := syntax.DecodeJSON(text, &file); err != nil {
		return StepsFile{}, err
	}
	if !bytes.HasPrefix(file.Steps, []byte("[")) {
		return StepsFile{}, errors.New(`The file has no "steps" array. Its form is {"startUrl": "https://…", "steps": […]}.`)
	}
	return file, nil
}

// Encode gives indented JSON that keeps the order of the author's fields.
// Steps that are not JSON, which Compile refuses, are kept as a string.
func (f StepsFile) Encode() string {
	for _, raw := range []*json.RawMessage{&f.Steps, &f.Cookies} {
		if *raw != nil && !json.Valid(*raw) {
			*raw, _ = json.Marshal(string(*raw))
		}
	}
	text, _ := template.JSON(f, "  ") // All of it is valid by now.
	return string(text) + "\n"
}
