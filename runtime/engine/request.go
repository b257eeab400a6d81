package engine

import (
	"encoding/json"
	"time"

	"apimemcp/runtime/template"
)

// Request is what a caller adds to a template for one run. Every field is optional.
type Request struct {
	// RunID is for a run that was named before it started.
	RunID string
	// URL replaces the template's fixed target.
	URL   string
	Input json.RawMessage
	// Cookies is the text of a Cookie header, or of a browser's export.
	Cookies string
	// SaveCookies asks a caller that has a workspace to keep Cookies for the template.
	SaveCookies bool
	// UseSavedCookies, if nil, takes them only for the recording that they came with.
	UseSavedCookies *bool
	// Connection is the id of an app connection.
	Connection string
	Proxy      string
	// LowBandwidth keeps out CSS too when true, and nothing when false.
	LowBandwidth *bool
	// AllowStatus adds to the template's.
	AllowStatus []int
	// AllowEmpty makes nothing a valid answer, whatever the template says.
	AllowEmpty bool
	// Timeout replaces the template's.
	Timeout time.Duration
	// Select narrows the data to these paths.
	Select []string
	// FixedSettings is for a user who cannot change the template's settings, and so is not advised to.
	FixedSettings bool `json:"-"`
	// Watch runs it in a visible browser.
	Watch bool
	// Repeat marks an automatic second try, which may send only GET and HEAD.
	Repeat bool
	// Sample marks a run that tries a template out. It is held to nothing that was known, and reports what it shows as its Lesson.
	Sample bool `json:"-"`
	// Controls is shared by the runs of a batch.
	Controls *Controls `json:"-"`
	// KeepVia asks for the result's Via.
	KeepVia bool
	// OnPage is given a listing's pages as they come, before the verdict; see template.Paginate. The timeout then holds for each page,
	// and the caller checks the outputSchema.
	OnPage func(value []byte, pageURL string) (taken bool) `json:"-"`
	// Turn paces those pages. It is used only for a template that reads.
	Turn template.Turn `json:"-"`
	// KeepSource asks for the result's Source.
	KeepSource bool `json:"-"`
	// LoginOf is the template for which the login was given, if that is another.
	LoginOf *template.Template `json:"-"`

	// session is the site's shared one, if the run has it. hasOwnLogin keeps it from a browser that came with cookies.
	session     *sharedSession
	hasOwnLogin bool
}
