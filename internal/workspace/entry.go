package workspace

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"apimemcp/runtime/template"
)

// Entry is a template in the manifest.
type Entry struct {
	template.Settings
	ScriptPath string `json:"scriptPath"`
	// Kind is empty for an extraction template.
	Kind      string `json:"kind,omitempty"`
	CreatedAt string `json:"createdAt,omitempty"`
	UpdatedAt string `json:"updatedAt,omitempty"`
	Provenance
	Imported *Imported `json:"imported,omitempty"`
	// ScriptHash identifies the script that the proofs below are about.
	ScriptHash string `json:"scriptHash,omitempty"`
	Proofs

	// inherited lets Put tell the proofs that came from the manifest from new ones.
	inherited Proofs
}

// Verification is the outcome of the last check of a template.
type Verification struct {
	Success   bool   `json:"success"`
	Timestamp string `json:"timestamp"`
	Error     string `json:"error,omitempty"`
}

// Proofs are what runs showed about one script. An edit of the script drops them.
type Proofs struct {
	Example      *template.Example   `json:"example,omitempty"`
	LastVerified *Verification       `json:"lastVerified,omitempty"`
	Shape        *template.Shape     `json:"shape,omitempty"`
	Known        *template.Knowledge `json:"known,omitempty"`
	Profile      *template.Profile   `json:"profile,omitempty"`
}

// hashScript ignores line endings, which git converts.
func hashScript(source string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(source, "\r\n", "\n")))
	return hex.EncodeToString(sum[:])
}

// tieTo makes the entry describe the script with this hash, dropping what was proved about another.
func (e *Entry) tieTo(hash string) {
	if e.ScriptHash != "" && e.ScriptHash != hash {
		e.ReadOnly = false
		dropInherited(&e.Example, e.inherited.Example)
		dropInherited(&e.LastVerified, e.inherited.LastVerified)
		dropInherited(&e.Shape, e.inherited.Shape)
		dropInherited(&e.Known, e.inherited.Known)
		dropInherited(&e.Profile, e.inherited.Profile)
	}
	e.ScriptHash = hash
}

func dropInherited[T any](proof **T, inherited *T) {
	if *proof == inherited {
		*proof = nil
	}
}

// sameDefinition reports whether two entries differ only in their proofs and time of update.
func sameDefinition(a, b Entry) bool {
	a.UpdatedAt, a.Proofs = b.UpdatedAt, b.Proofs
	first, _ := a.members()
	second, _ := b.members()
	return slices.Equal(first, second)
}

// The compiler has stricter rules for new ids; this one keeps any id safe in a path.
var safeID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`) })

func checkID(id string) error {
	if len(id) > 200 || !safeID().MatchString(id) || !isLocal(id) {
		return errors.New("the id cannot be a file name; use lower-case letters, digits and hyphens")
	}
	return nil
}

var errNoDomain = errors.New("domainPattern is missing")

// decodeEntry returns what it could read even when it also returns an error.
func decodeEntry(id, text string) (*Entry, error) {
	e := &Entry{}
	err := json.Unmarshal([]byte(text), e)
	e.ID = id // The key wins: people copy an entry and change only that.
	e.inherited = e.Proofs
	if e.ScriptPath != "" {
		e.ScriptPath = path.Clean(strings.ReplaceAll(e.ScriptPath, `\`, "/"))
	}
	if e.Kind == "extraction" {
		e.Kind = ""
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := strings.NewReplacer("Settings.", "", "Proofs.", "", "Provenance.", "").Replace(mismatch.Field)
		if field == "" {
			field = "the entry"
		}
		return e, fmt.Errorf("%s must be %s, not a JSON %s", field, describeType(mismatch.Type), mismatch.Value)
	}
	switch {
	case err != nil:
		return e, err
	case e.Domain == "":
		return e, errNoDomain
	}
	if err := checkID(id); err != nil {
		return e, err
	}
	return e, checkScriptPath(e.ScriptPath, e.Kind)
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "an array"
	case reflect.Struct, reflect.Map:
		return "an object"
	default:
		return "a whole number"
	}
}

func (e *Entry) members() ([]member, error) {
	text, err := marshal(e, "")
	if err != nil {
		return nil, err
	}
	return splitObject(string(text))
}

// encodeOver writes the entry as an edit of stored, the text that it had before. Only the
// fields that changed are touched, so the rest keep their order, their digits and whatever
// this version does not know.
func (e *Entry) encodeOver(stored, indent string) (string, error) {
	previous, _ := decodeEntry(e.ID, stored)
	before, err := previous.members()
	if err != nil {
		return "", err
	}
	after, err := e.members()
	if err != nil {
		return "", err
	}
	written, _ := splitObject(stored) // A new or mangled entry has nothing to keep.

	var fields []string
	for _, field := range written {
		was, is := valueOf(before, field.name), valueOf(after, field.name)
		switch {
		case was == is && field.name != "templateId" && fitsEntry(field):
			fields = append(fields, field.key+":"+field.value)
		case is != "":
			fields = append(fields, field.key+":"+is)
		}
	}
	for _, field := range after {
		if valueOf(written, field.name) == "" {
			fields = append(fields, field.key+":"+field.value)
		}
	}
	var out bytes.Buffer
	err = json.Indent(&out, []byte("{"+strings.Join(fields, ",")+"}"), indent, indent)
	return out.String(), err
}

// valueOf matches names as encoding/json does, without regard to case.
func valueOf(members []member, name string) string {
	for _, m := range members {
		if strings.EqualFold(m.name, name) {
			return m.value
		}
	}
	return ""
}

func fitsEntry(field member) bool {
	return json.Unmarshal([]byte("{"+field.key+":"+field.value+"}"), &Entry{}) == nil
}
