package workspace

import "strings"

const (
	registrySource = "registry"
	checksumPrefix = "sha256:"
)

// Provenance says where a template that the user did not write came from.
type Provenance struct {
	Source        string `json:"source,omitempty"`
	ContributedBy string `json:"contributedBy,omitempty"`
	// Checksum is that of the script as it was added. Unlike ScriptHash it does not follow edits.
	Checksum string `json:"checksum,omitempty"`
}

// AddedFromRegistry is the provenance of a script that was just fetched.
func AddedFromRegistry(contributor, source string) Provenance {
	return Provenance{Source: registrySource, ContributedBy: contributor, Checksum: checksumPrefix + hashScript(source)}
}

// FromRegistry reports whether the template must be confined.
func (p Provenance) FromRegistry() bool {
	return strings.EqualFold(strings.TrimSpace(p.Source), registrySource)
}

// Modified reports whether the script is known to differ from the one that was added.
func (e *Entry) Modified() bool {
	return e.Checksum != "" && e.Checksum != checksumPrefix+e.ScriptHash
}

// Imported says which operation of an OpenAPI document a template was made from, for the next import.
type Imported struct {
	// Document is its title, after any name that the user put before the ids.
	Document  string `json:"document"`
	Operation string `json:"operation"`
	Auth      string `json:"auth,omitempty"`
	MaxPages  int    `json:"maxPages,omitempty"`
	// Digests has one for each part of the template as the document gave it. A part that differs was edited by hand.
	Digests map[string]string `json:"digests"`
}
