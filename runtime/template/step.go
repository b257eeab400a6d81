package template

import (
	"regexp"
	"slices"
	"sync"
)

// StepType says what a step does.
type StepType string

// The comment on each type names the fields that it uses besides Frame, Tab, Dialog and TimeoutMs.
const (
	Click             StepType = "click"             // Selectors, Clicks, Button, Says, Writes
	Fill              StepType = "fill"              // Selectors, Value, IfGiven; replaces the content
	Type              StepType = "type"              // Selectors, Value; key by key, after the content
	Clear             StepType = "clear"             // Selectors
	Select            StepType = "select"            // Selectors, Value or Values, IfGiven; by value or label
	Check             StepType = "check"             // Selectors, Value ("false" unchecks), IfGiven
	Press             StepType = "press"             // Key, Writes, and Selectors unless it goes to the focused element
	Hover             StepType = "hover"             // Selectors
	Scroll            StepType = "scroll"            // Selectors, or X and Y, or both; with neither, to the bottom
	Upload            StepType = "upload"            // Selectors, Value or Values; paths of files
	Pause             StepType = "wait"              // DurationMs
	WaitForElement    StepType = "waitForElement"    // Selectors, State, Condition, Says
	Navigate          StepType = "navigate"          // URL
	WaitForNavigation StepType = "waitForNavigation" // none
	Back              StepType = "back"              // none
	Forward           StepType = "forward"           // none
	Resize            StepType = "resize"            // Width, Height; as the first step, before the start page loads
)

// Step is one action in a browser. In Value, Values and URL, {name} stands for an input.
type Step struct {
	Type StepType `json:"type"`
	// Selectors are in Playwright's syntax, best first. The first may match several
	// elements, of which the first is taken; a fallback is used only if it matches one.
	Selectors []string `json:"selectors,omitempty"`
	Value     string   `json:"value,omitempty"`
	Values    []string `json:"values,omitempty"`
	URL       string   `json:"url,omitempty"`
	// Vault takes the place of Value in a fill or type step: a field of the login for the element's origin,
	// or a token of the origin at which the steps start.
	Vault VaultField `json:"vault,omitempty"`
	// IfGiven leaves the field alone, and skips the step, unless the inputs of its Value are given. IsSkipped is set only in one run's copy.
	IfGiven   bool `json:"ifGiven,omitempty"`
	IsSkipped bool `json:"-"`
	// Writes fails the run unless the page's scripts answer the step with a request that may write.
	Writes bool `json:"writes,omitempty"`
	// Key is a key or chord as Playwright names it, such as Enter or Control+a.
	Key string `json:"key,omitempty"`
	// Clicks is 2 for a double click. Button is "right" or "middle".
	Clicks int    `json:"clicks,omitempty"`
	Button string `json:"button,omitempty"`
	// Says has the words with which the label of a click's or a waitForElement's element must begin, as a toggle's may not.
	Says string `json:"says,omitempty"`
	// State is "visible" (the default), "attached" or "hidden".
	State string `json:"state,omitempty"`
	// Condition is a JavaScript expression about elements, the selector's matches, to wait for in place of State.
	Condition  string `json:"condition,omitempty"`
	Width      int    `json:"width,omitempty"`
	Height     int    `json:"height,omitempty"`
	X          *int   `json:"x,omitempty"`
	Y          *int   `json:"y,omitempty"`
	DurationMs int    `json:"durationMs,omitempty"`
	// Frame lists the selectors of the iframes around the element, outermost first.
	Frame []string `json:"frame,omitempty"`
	// Tab counts the run's tabs in the order they opened, from 0. Absent, it is the newest still open.
	Tab *int `json:"tab,omitempty"`
	// Dialog is "accept" or "dismiss", for a dialog that this step opens. DialogText answers a prompt.
	Dialog     string `json:"dialog,omitempty"`
	DialogText string `json:"dialogText,omitempty"`
	// TimeoutMs limits this step. Zero means DefaultStepTimeoutMs.
	TimeoutMs int `json:"timeoutMs,omitempty"`
}

// passwordSelector matches a selector that ends by naming a password.
var passwordSelector = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)type=["']?password|(` + PasswordWords + `|pass(phrase|code)|([^a-z]|user|login)pwd?|([^a-z_-]|(user|login)[_-]?)pass)` +
		`([^a-z]|input|field|box|confirm(ation)?|again|repeat|\b[is]\b)*$`)
})

// Types reports whether the step puts its Value into a field.
func (s Step) Types() bool { return (s.Type == Fill || s.Type == Type) && s.Value != "" }

// TypesPassword reports whether the step puts its Value into what is evidently a password field.
func (s Step) TypesPassword() bool {
	return s.Types() && slices.ContainsFunc(s.Selectors, passwordSelector().MatchString)
}

// SpellsOutPassword reports whether it types one that comes from no input.
func (s Step) SpellsOutPassword(isInput func(name string) bool) bool {
	return s.TypesPassword() && !slices.ContainsFunc(Placeholders(s.Value), isInput)
}

// DefaultStepTimeoutMs is how long a step waits for its element.
const DefaultStepTimeoutMs = 10_000

// Paginate says how to reach further pages. Exactly one of Next, Param and Scroll is set, or else Cursor.
type Paginate struct {
	Next     string `json:"next,omitempty" jsonschema:"Selector of the link or button to the next page."`
	Param    string `json:"param,omitempty" jsonschema:"Query parameter that counts pages. In requests, the {name} of the page."`
	Cursor   string `json:"cursor,omitempty" jsonschema:"In requests: JSON path of param's next value, or of the next URL, or header:Link."`
	Scroll   bool   `json:"scroll,omitempty"`
	MaxPages int    `json:"maxPages,omitempty" jsonschema:"Default 20."`
	// OnPage is set only in one run's copy. It gets each page's value, less the rows of earlier pages, and reports whether it has taken the rows.
	OnPage func(value []byte, pageURL string) (taken bool) `json:"-"`
	// Turn is set only in one run's copy too, and the run's timeout then holds for each page.
	Turn Turn `json:"-"`
}

// LinkHeader is the Cursor of a list whose replies name the next page in their Link header.
const LinkHeader = "header:Link"

// Turn calls load for a further page of a list. It may wait first, and call it again after a failure.
type Turn func(load func() error) error

// Limits on Paginate.MaxPages.
const (
	DefaultMaxPages = 20
	MostPages       = 1000
)
