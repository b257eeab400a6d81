package compiler

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"apimemcp/compiler/internal/syntax"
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
// Steps must be valid JSON, as it is once Compile has accepted it.
func (f StepsFile) Encode() string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(f); err != nil {
		panic(fmt.Errorf("encode unchecked steps: %w", err))
	}
	return out.String()
}
