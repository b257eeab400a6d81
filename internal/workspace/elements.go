package workspace

import (
	"fmt"
	"os"
)

// ElementsPath is where the descriptions of a template's elements are kept.
func ElementsPath(id string) string { return templatesDir + "/" + id + ".elements.json" }

// ReadElements decodes a template's descriptions into v. If there are none, v is left alone.
func (w *Workspace) ReadElements(id string, v any) error {
	data, err := w.ReadFile(ElementsPath(id))
	if err != nil {
		return ignoreAbsent(err)
	}
	file := w.abs(ElementsPath(id))
	text, err := DecodeText(data)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	if err := UnmarshalFile(file, text, v); err != nil {
		return fmt.Errorf("%w; correct or delete the file", err)
	}
	return nil
}

// PutElements stores a template's descriptions, or with nil removes them.
func (tx *Tx) PutElements(id string, v any) error {
	if checkID(id) != nil || tx.usedByOther(ElementsPath(id), "") {
		return nil //nolint:nilerr // No file can be theirs.
	}
	if v == nil {
		if exists(tx.w.abs(ElementsPath(id))) {
			tx.staged.remove(ElementsPath(id))
		}
		return nil
	}
	data, err := marshal(v, "")
	if err == nil {
		tx.staged.write(ElementsPath(id), data)
	}
	return err
}

// RemoveState deletes a private JSON file, if there is one.
func (w *Workspace) RemoveState(name string) error {
	file, err := w.stateFile(name)
	if err != nil {
		return err
	}
	return ignoreAbsent(os.Remove(file))
}
