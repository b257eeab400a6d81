// Package site turns the description of a crawled site into named templates. It sends nothing,
// and what a page said is only ever written into a script as a string.
package site

import (
	"slices"

	"apimemcp/compiler/locate"
	"apimemcp/compiler/synth"
	"apimemcp/runtime/template"
)

// Format is the version of the descriptor's file format.
const Format = 1

// Descriptor is what one crawl saw. It holds no cookie, nothing that a text field held and no
// hidden field's value but those in a search's URL. The secrets in its URLs are redacted.
type Descriptor struct {
	Format int `json:"format"`
	// Version counts the stored crawls of this site, from 1.
	Version int `json:"version"`
	// URL is where the crawl started, and Domain the templates' domain.
	URL           string   `json:"url"`
	Domain        string   `json:"domain"`
	CrawledAt     string   `json:"crawledAt"`
	Settings      Settings `json:"settings"`
	StoppedReason string   `json:"stoppedReason"`
	// Templates are those that were stored.
	Templates []Origin `json:"templates"`
	Pages     []Page   `json:"pages"`
	// Unanswered has the paths of pages that failed in a way that may pass.
	Unanswered []string `json:"-"`
	Things     Things   `json:"-"`
	// Tokens has the name of each value that the site's pages have stored, by that value.
	Tokens map[string]string `json:"-"`
}

// Settings are what it takes to crawl the same way again.
type Settings struct {
	Depth    int `json:"depth"`
	MaxPages int `json:"maxPages"`
	// Goal says in words which links to follow first.
	Goal   string `json:"goal,omitempty"`
	Hybrid bool   `json:"hybrid,omitempty"`
	// SignIn submits the site's sign-in form with the vault's login, and crawls on from there.
	SignIn bool `json:"signIn,omitempty"`
	// Connection is the id of the app connection whose login the crawl has.
	Connection string `json:"connection,omitempty"`
	// Skip has patterns of URLs to stay out of.
	Skip []string `json:"skip,omitempty"`
	// IgnoreRobots is for the user's own application, whose robots.txt is meant for search engines.
	IgnoreRobots bool `json:"ignoreRobots,omitempty"`
}

// Origin says what a template was made from.
type Origin struct {
	TemplateID string `json:"templateId"`
	// Pages has the ids of the pages that it was learned on. Its selectors are from the first.
	Pages []string `json:"pages"`
	// Form is the id of a form on the first page. Without one it reads that page's List, or else its Details.
	Form string `json:"form,omitempty"`
}

// Page is a crawled page. A form, button or link that several pages have is listed on each,
// under the same id. Only the first has the Selectors and Description of a button, a link or the site's search box.
type Page struct {
	// ID depends only on the path and query, and on SignedIn, so it is the same on another host.
	ID       string `json:"id"`
	URL      string `json:"url"`
	Title    string `json:"title"`
	SignedIn bool   `json:"signedIn,omitempty"`
	// Status is set if it is an error, as that of a sign-in form may be.
	Status int `json:"status,omitempty"`
	// Scripted is set if the page's scripts make its content.
	Scripted bool   `json:"scripted,omitempty"`
	Heading  string `json:"heading,omitempty"`
	// Type is what its JSON-LD says that it is about, such as Product.
	Type string `json:"type,omitempty"`
	// Content is the selector of its list's items, or of its text.
	Content string `json:"content,omitempty"`
	// List is set if the page is mainly a list. Details are what it states once.
	List    *List         `json:"list,omitempty"`
	Details []synth.Field `json:"details,omitempty"`
	Forms   []Form        `json:"forms,omitempty"`
	Buttons []Button      `json:"buttons,omitempty"`
	Links   []Link        `json:"links,omitempty"`
	// IsCalled is set if its heading has the text of a link to it.
	IsCalled bool `json:"-"`
	// IsNear is set for the first page and those to which it links.
	IsNear bool `json:"-"`
	// IsAside is set for one of those, such as settings, that people seldom come to the site for.
	IsAside bool `json:"-"`
	// IsProse is set if it has paragraphs of text.
	IsProse bool `json:"-"`
	// Variants are the addresses to which it links that have its own route and things, and so filter or sort it.
	Variants []string `json:"-"`
	// Calls fetched what it shows. Actions are its buttons that may change its thing, each as a form without fields.
	Calls   []Call `json:"-"`
	Actions []Form `json:"-"`
}

// Element is a part of a page, and the ways to find it again.
type Element struct {
	// ID comes from what the element is for and not from its markup, so it outlasts a redesign.
	// It is unique within the page, or for a field within its form.
	ID          string              `json:"id"`
	Selectors   locate.Selectors    `json:"selectors,omitempty"`
	Description *locate.Description `json:"description,omitempty"`
}

// Form is a form element, or a search box that stands outside any.
type Form struct {
	Element
	Purpose Purpose `json:"purpose,omitempty"`
	// Everywhere is set if it stands in the header, the footer or the like.
	Everywhere bool `json:"everywhere,omitempty"`
	// Method is in upper case, and empty if there is no form element.
	Method string `json:"method,omitempty"`
	Action string `json:"action,omitempty"`
	// Caption is its legend, label or heading.
	Caption string  `json:"caption,omitempty"`
	Fields  []Field `json:"fields,omitempty"`
	// Hidden has the names of its hidden fields.
	Hidden []string `json:"hidden,omitempty"`
	// Submit is its default button.
	Submit *Button `json:"submit,omitempty"`
	// Others are its other buttons that send it.
	Others []Button `json:"others,omitempty"`
	// Opener is the button that shows it, if the page comes without it.
	Opener *Button `json:"opener,omitempty"`
	// Filters is set if its markup sends it by GET.
	Filters bool `json:"filters,omitempty"`
	// Plain is set if the page as served has the form, and no script is seen to handle it.
	Plain bool `json:"plain,omitempty"`
	// Before has the steps that lead to a sign-in form, in a dialog or at a second stage. AsksCode is set if the saved login has a one-time code.
	Before   []template.Step `json:"before,omitempty"`
	AsksCode bool            `json:"asksCode,omitempty"`
	// Search is set if the form was tried, which only a search is.
	Search *Search `json:"search,omitempty"`

	// OpenedBy is the address of its Opener, if that is a link.
	OpenedBy string `json:"-"`
	// IsScripted is set if its markup does not post it, and IsGuess if that does not even show what sends it.
	// Write is then what the page tried to send in a rehearsal, if anything.
	IsScripted bool   `json:"-"`
	IsGuess    bool   `json:"-"`
	Write      *Write `json:"-"`

	// isOnNewPage is set if its page's address says that a thing is made there.
	isOnNewPage bool
}

// Write is a request that a page tried to send.
type Write struct {
	Method, URL string
	Body        []byte
	// IsCall is set if a script sent it.
	IsCall bool
}

// Purpose is what a form is evidently for, or empty.
type Purpose string

// These also name the form's template.
const (
	ForSearch Purpose = "search"
	ForLogin  Purpose = "login"
)

// Field is a control that a person fills in. A group of radio buttons is one.
type Field struct {
	Element
	Name string `json:"name,omitempty"`
	// Type is that of an input, or select or textarea.
	Type     string `json:"type"`
	Label    string `json:"label,omitempty"`
	Required bool   `json:"required,omitempty"`
	// Filled is set if it came with text in it.
	Filled bool `json:"filled,omitempty"`
	// Options are the choices of a select or a radio group, or the one of a checkbox.
	Options []Option `json:"options,omitempty"`
	// Editor is set if a script's editor stands in for it, in a way that steps must know of.
	Editor Editor `json:"editor,omitempty"`
	// IsIdle is set if what a rehearsal typed into it was not sent. Else SentAs may be the name under which it was.
	IsIdle bool   `json:"-"`
	SentAs string `json:"-"`
}

// Editor is a way in which one takes text.
type Editor string

// An editor ByKeys hears of typing through a field that is otherwise empty.
const (
	InFrame Editor = "frame"
	ByKeys  Editor = "keys"
)

// Option is one choice.
type Option struct {
	Value  string `json:"value"`
	Label  string `json:"label,omitempty"`
	Chosen bool   `json:"chosen,omitempty"`
}

// Button has a Name and a Value if it adds them to its form.
type Button struct {
	Element
	Text  string `json:"text,omitempty"`
	Name  string `json:"name,omitempty"`
	Value string `json:"value,omitempty"`
	// Says is its label as a step reads it.
	Says string `json:"says,omitempty"`
}

// Link leads to another page of the site. Only those of the page's navigation are listed.
type Link struct {
	Element
	Text string `json:"text,omitempty"`
	URL  string `json:"url,omitempty"`
}

// List is a repeating group.
type List struct {
	// Selector is CSS, and matches each item.
	Selector string        `json:"selector"`
	Count    int           `json:"count"`
	Values   []synth.Field `json:"values"`
	// Pagers may lead to its next page, and Links are where its rows lead, by the field LinkField.
	Pagers    []template.Paginate `json:"-"`
	Links     []string            `json:"-"`
	LinkField string              `json:"-"`
	// Code never comes from a file, so only a fresh crawl has the script. rowName is what the page calls an item.
	script, rowName string
	isTable         bool
}

// ListOf keeps what is needed of a suggestion, which may be nil, and not its page.
func ListOf(s *synth.Suggestion, pageURL string) *List {
	if s == nil {
		return nil
	}
	field := OwnLinkField(s, pageURL)
	return &List{
		Selector: s.Selector, Count: s.Count, Values: s.Detached(), Pagers: s.Pagers(), Links: s.Column(field), LinkField: field,
		script: s.Script(), rowName: s.RowName(), isTable: s.IsTable(),
	}
}

// OwnLinkField names the field that leads to each row's own page on the site. The title may link to another site, or to the row's owner.
func OwnLinkField(s *synth.Suggestion, pageURL string) string {
	origin, fields := parseAddress(pageURL).origin, s.LinkFields()
	// The address of a thing's editor is longer than that of its page.
	length := func(field string) int { return len(parseAddress(last(s.Column(field))).parts) }
	slices.SortStableFunc(fields, func(a, b string) int { return length(a) - length(b) })
	for _, field := range append([]string{"url"}, fields...) {
		own := slices.DeleteFunc(s.Column(field), func(link string) bool { return parseAddress(link).origin != origin })
		if slices.Sort(own); 5*len(slices.Compact(own)) >= 4*s.Count {
			return field
		}
	}
	return "url"
}

// Search is what a search form answered.
type Search struct {
	// Query is the word that was tried.
	Query string `json:"query"`
	// URL is that of the results. It is empty unless the word is a part of it.
	URL     string `json:"url,omitempty"`
	Results List   `json:"results"`
	// Scripted is set if the page's scripts make the results.
	Scripted bool `json:"scripted,omitempty"`
}
