package template

// Shape is the outline of the JSON values seen at one place in a template's results.
type Shape struct {
	// Is lists the kinds seen, separated by spaces; package shape names them.
	Is     string            `json:"is"`
	Items  *Shape            `json:"items,omitempty"`
	Fields map[string]*Shape `json:"fields,omitempty"`
}

// Profile describes the pages on which both engines were seen to agree. The auto engine
// answers without a browser only on pages that fit it. It is replaced, never changed.
type Profile struct {
	// Pages are the signatures of those pages' code.
	Pages []string `json:"pages,omitempty"`
	// Selectors are the lookups that matched on every one of them.
	Selectors []string `json:"selectors,omitempty"`
	Shape     *Shape   `json:"shape,omitempty"`
	// Distrusted are the signatures of pages on which the engines disagreed.
	Distrusted []string `json:"distrusted,omitempty"`
	// Strict is set once Selectors or Shape alone held back a wrong answer. They then never loosen.
	Strict bool `json:"strict,omitempty"`
	// Derivation, if set, answers in place of the static engine, and the fields above are empty.
	Derivation *Derivation `json:"derivation,omitempty"`
	// Demoted is set when the engines disagreed on a sample or in an audit. Chromium then always answers.
	Demoted *Disagreement `json:"demoted,omitempty"`
}

// Disagreement is a page on which the engines gave different data.
type Disagreement struct {
	// URL is redacted, and empty for an end user's page.
	URL string `json:"url"`
	// Field is the path of the first value that differed.
	Field string `json:"field"`
}
