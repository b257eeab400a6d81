package syntax

import (
	"encoding/json"
	"errors"
	"fmt"
)

// DecodeJSON reads a file that should hold an object. Its errors give the line and column,
// and quote at most one character, since such a file may hold passwords.
func DecodeJSON(text string, object any) error {
	source := NewSource(text)
	err := json.Unmarshal([]byte(source), object)
	at := func(offset int64, message string) error {
		line, column := source.Position(max(0, min(int(offset), len(source))-1))
		return fmt.Errorf("line %d, column %d: %s", line, column, sentence(message))
	}
	if invalid, ok := errors.AsType[*json.SyntaxError](err); ok {
		return at(invalid.Offset, "This is not valid JSON: "+invalid.Error())
	}
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case !ok:
		return err
	case mismatch.Field == "":
		return at(mismatch.Offset, "The file must hold a JSON object")
	}
	return at(mismatch.Offset, fmt.Sprintf("%q has the wrong type", mismatch.Field))
}
