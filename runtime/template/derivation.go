package template

// Derivation gives a template's data from the JSON that its page asks for. Its scripts are the bodies of functions of root,
// whose value is an object with the parts of the address under page, and the calls' replies under reply1, reply2 and so on.
type Derivation struct {
	Calls  []DerivedCall `json:"calls"`
	Script string        `json:"script"`
	// Markup is the digest of the page as served, in which the parts of its address that Embeds names count by their names.
	Markup string   `json:"markup"`
	Embeds []string `json:"embeds,omitempty"`
	// ReadsDescription has Markup cover the title, the meta tags and JSON-LD too.
	ReadsDescription bool `json:"readsDescription,omitempty"`
	// Assets are the page's scripts, and what else it loads that must stay as it was.
	Assets []Asset `json:"assets,omitempty"`
	// InTurn is set if the site gives cookies, which a later request may need.
	InTurn bool `json:"inTurn,omitempty"`
	// Bounds are by place, such as /reply1/items/*/name.
	Bounds map[string]*Bounds `json:"bounds"`
}

// DerivedCall is a GET of the page's that is answered with JSON.
type DerivedCall struct {
	// Address is a script that gives the URL. In that, {seconds} and {milliseconds} stand for the time.
	Address string            `json:"address"`
	Header  map[string]string `json:"header,omitempty"`
	// Paging has the reply's fields that tell of further pages, as "Name: value", or only the name if the page's code does not spell it.
	Paging []string `json:"paging,omitempty"`
}

// Asset is a file of a page's, with the digest of its content.
type Asset struct {
	URL          string `json:"url"`
	Digest       string `json:"digest"`
	ETag         string `json:"etag,omitempty"`
	LastModified string `json:"lastModified,omitempty"`
}

// Bounds describe the values at one place with which a derivation was seen to give Chromium's data.
type Bounds struct {
	// Traits, such as "null" and "leading-space", have spaces between them.
	Traits string `json:"traits,omitempty"`
	// Signs are the characters of texts, with one standing for all of its class.
	Signs string `json:"signs,omitempty"`
	// Size has the least and the most characters or entries, and Range the same for numbers and dates.
	Size     []float64 `json:"size,omitempty"`
	Range    []float64 `json:"range,omitempty"`
	Decimals int       `json:"decimals,omitempty"`
	// Has lists the members that every object had.
	Has []string `json:"has,omitempty"`
	// IsList is set for an array or an object whose entries share one place.
	IsList bool `json:"isList,omitempty"`
	// Values are digests, with spaces between. Unless IsOpen is set, no other text or number is within the bounds.
	// If it is, they are those of a few words, beside which another must be one that the page's code does not spell.
	Values string `json:"values,omitempty"`
	IsOpen bool   `json:"isOpen,omitempty"`
}
