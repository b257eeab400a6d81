package survey

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"apimemcp/compiler/locate"
	"apimemcp/compiler/site"
	"apimemcp/compiler/synth"
	"apimemcp/compiler/words"
	"apimemcp/internal/learn/outline"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/script"
	"apimemcp/runtime/template"
)

const (
	// readTimeout keeps one page that does not answer from using up a crawl's time.
	readTimeout = 45 * time.Second
	// maxReadingBytes is far more than the script's own limits allow, unless the page disturbs it. The copy of the document is not counted.
	maxReadingBytes = 2 << 20
)

//go:embed page/*.js
var sources embed.FS

var source = sync.OnceValue(func() string { return outline.Source() + script.ElementStep + locate.Bundle(sources) })

// reading is what readPage returns: a page, with what is needed now but not stored.
type reading struct {
	site.Page
	Forms []seenForm `json:"forms"`
	// APIDocuments are the URLs of what seem to be the site's OpenAPI documents.
	APIDocuments []string `json:"apiDocuments"`
	// Document is the page's copy, which is dropped once its content is known.
	Document string `json:"document"`

	Anchors []site.Anchor `json:"anchors"`
	// Openers are the buttons that offer to make something.
	Openers []site.Button `json:"openers"`
	// Actions are those that offer to change something.
	Actions []site.Button `json:"actions"`
	// Entries are the texts of a menu's entries that are no links.
	Entries []string `json:"entries"`
	IsProse bool     `json:"isProse"`
	// IsBare is set if it has no title, style or script.
	IsBare bool `json:"isBare"`
	// Text is what a person can read on it.
	Text string `json:"text"`

	// words are those of its content, and rows the texts of its list.
	words, rows []string
	shown       browser.Page
	session     *engine.Session
}

type seenForm struct {
	site.Form
	// Key is the same for copies of a form on several pages.
	Key        string `json:"key"`
	IsGuess    bool   `json:"isGuess"`
	IsScripted bool   `json:"isScripted"`
	// Carried has the name and value of each hidden field.
	Carried [][2]string `json:"carried"`
}

// call runs one of our functions in the page.
func call(ctx context.Context, session *engine.Session, function string, argument, result any) error {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	text, err := json.Marshal(argument)
	if err != nil {
		return err
	}
	answer, err := session.Evaluate(ctx, fmt.Sprintf("(async () => {%s\nreturn %s(%s);})()", source(), function, text))
	if err == nil && (len(answer)-len(gjson.GetBytes(answer, "document").Raw) > maxReadingBytes || json.Unmarshal(answer, result) != nil) {
		return fault.New(fault.Script, "The page's own code disturbed the script that reads it.")
	}
	return err
}

func (w *walker) read(ctx context.Context, b *Browser) (*reading, error) {
	session := b.Session
	calls := b.calls(ctx)
	read, copied, err := look(ctx, session, w.known, w.Settings.Hybrid)
	if err != nil {
		return read, err
	}
	if read.Calls = site.ShownCalls(calls, read.Text, ""); read.Calls != nil {
		w.noteTokens(ctx, session)
	}
	copied.Called = w.called[read.shown.URL]
	content := copied.Content(site.MayList(read.shown.URL))
	read.words, read.Heading, read.Type, read.Content = copied.Words(), content.Heading, content.Type, content.Selector
	read.IsCalled = copied.Called != "" && strings.Contains(strings.ToLower(content.Heading), strings.ToLower(copied.Called))
	read.Details, read.Page.IsProse = content.Record.Detached(), read.IsProse
	proposal := copied.Suggest(nil)
	for _, list := range proposal.Lists {
		links := list.Column(site.OwnLinkField(&list, read.shown.URL))
		isIndex := !list.Navigation && w.Things.IsIndexOf(read.shown.URL, links) && !w.isAside(w.Things.Route(read.shown.URL))
		isOfThings := site.IsOfThing(w.Things.RouteOfMost(links))
		// An application's rows are often cards that a script makes clickable.
		isCards := !proposal.IsRecord && !list.Navigation && !list.Minor && list.Count > 2 && (isOfThings || (links == nil && len(list.Fields) > 1))
		isCards = isCards && !read.IsProse && len(read.Forms) == len(read.searches()) && !strings.HasSuffix(w.Things.Route(read.shown.URL), "*")
		if content.List == nil && (isCards || isIndex) {
			content.List, read.Content = &list, list.Selector
		}
	}
	if content.List != nil && !content.List.IsOfControls() {
		// A search may look only at titles.
		read.List, read.rows = site.ListOf(content.List, read.shown.URL), content.List.Titles()
	}
	for _, c := range read.Calls {
		if len(c.Titles) > len(read.rows) {
			read.rows = c.Titles
		}
	}
	if scripted, isKnown := w.scripted[read.Content]; isKnown {
		read.Scripted = scripted
	} else if err = call(ctx, session, "isScripted", read.Content, &read.Scripted); err == nil {
		w.scripted[read.Content] = read.Scripted
	}
	return read, err
}

// noteTokens is for the calls that send what a page has stored. Only a template that signs in can fetch that again.
func (w *walker) noteTokens(ctx context.Context, session *engine.Session) {
	if !w.Survey.Settings.SignIn {
		return
	}
	stored, _ := session.Evaluate(ctx, "("+script.Tokens+")()")
	for name, value := range gjson.ParseBytes(stored).ForEach {
		w.Tokens[value.Str] = cmp.Or(w.Tokens[value.Str], name.Str)
	}
}

// look reads a page's controls and copies it. What is known gets no selectors.
func look(ctx context.Context, session *engine.Session, known []string, hybrid bool) (*reading, *synth.Page, error) {
	var read reading
	err := call(ctx, session, "readPage", map[string]any{"known": known, "hybrid": hybrid}, &read)
	read.Forms = slices.DeleteFunc(read.Forms, func(form seenForm) bool { return len(form.Fields) == 0 })
	if read.shown, read.session = session.Page(), session; err != nil {
		return &read, nil, err
	}
	copied, err := synth.Load(read.Document, nil)
	if read.Document = ""; err != nil {
		err = fault.New(fault.Script, "%w", err)
	}
	return &read, copied, err
}

// looks is the same for pages that have the same parts.
func (r *reading) looks() string {
	parts := []string{r.Content}
	for _, form := range r.Forms {
		parts = append(parts, form.Key)
	}
	if r.List != nil {
		for _, value := range r.List.Values {
			parts = append(parts, value.Name)
		}
	}
	return strings.Join(parts, " ")
}

// searches are the forms that only look for something.
func (r *reading) searches() []seenForm {
	return slices.DeleteFunc(slices.Clone(r.Forms), func(form seenForm) bool { return form.Purpose != site.ForSearch && !form.Filters && !form.Everywhere })
}

func (s *Survey) know(key string) {
	if !slices.Contains(s.known, key) {
		s.known = append(s.known, key)
	}
}

func idOf(texts ...string) string {
	return strings.Join(words.Split(cmp.Or(texts...)), "-")
}

// add gives a page and its parts their ids, and takes the secrets out of their URLs.
func (w *walker) add(address *url.URL, read *reading) {
	w.notice(read)
	w.planClicks(read)
	w.addresses[len(w.Pages)], w.anchors = address, append(w.anchors, read.Anchors)
	page := read.Page
	page.IsAside = w.isAside(w.Things.Route(read.shown.URL))
	for _, anchor := range read.Anchors {
		if strings.Contains(anchor.URL, "?") && w.identity(anchor.URL) == w.identity(read.shown.URL) {
			page.Variants = append(page.Variants, anchor.URL)
		}
	}
	page.URL, page.SignedIn = redacted(address.String()), w.SignedIn
	if page.ID = site.PathOf(page.URL); w.SignedIn {
		page.ID = "signed-in:" + page.ID
	}
	if status := read.shown.Status; status >= http.StatusBadRequest {
		page.Status = status
	}
	for _, document := range read.APIDocuments {
		const found = "The site seems to have an OpenAPI document. To make templates of it, run `apimemcp from openapi` with %.300s"
		if warning := fmt.Sprintf(found, redacted(document)); !slices.Contains(w.Warnings, warning) {
			w.warn("%s", warning)
		}
	}
	buttons, links := words.Names{}, words.Names{}
	for i := range page.Buttons {
		button := &page.Buttons[i]
		button.ID, button.Name, button.Value = buttons.Take(cmp.Or(idOf(button.Text), "button"), "-"), "", ""
		w.know("button " + button.Text)
	}
	for i := range page.Links {
		link := &page.Links[i]
		link.ID, link.URL = links.Take(cmp.Or(idOf(link.Text), "link"), "-"), redacted(link.URL)
		w.know("link " + link.Text)
	}
	for _, button := range read.Actions {
		page.Actions = append(page.Actions, site.Form{Element: site.Element{ID: idOf(button.Text)}, Submit: &button, IsGuess: true})
	}
	// A search finds neither a second address of one page, nor its history.
	if !site.IsView(page.URL) && !slices.ContainsFunc(w.Pages, func(other site.Page) bool { return other.Title == page.Title && other.Heading == page.Heading }) {
		for _, word := range read.words {
			w.words[word]++
		}
	}
	w.Pages = append(w.Pages, page)
	for _, seen := range read.Forms {
		w.addForm(len(w.Pages)-1, seen, read)
	}
}

// keyOf tells the searches of different lists apart.
func (w *walker) keyOf(seen seenForm, address *url.URL, read *reading) string {
	if seen.Purpose == site.ForSearch && read.rows != nil && (!seen.Everywhere || seen.Action == "") {
		return seen.Key + w.Things.Route(seen.target(address).String())
	}
	return seen.Key
}

func (w *walker) addForm(index int, seen seenForm, read *reading) {
	page, address := &w.Pages[index], w.addresses[index]
	if seen.Key = w.keyOf(seen, address, read); !slices.Contains(w.known, seen.Key) && seen.Purpose == site.ForSearch {
		w.searches = append(w.searches, search{page: index, form: len(page.Forms), address: address, target: seen.target(address), rows: read.rows})
	}
	page.Forms = append(page.Forms, w.formOf(page, seen))
}

// redacted also hides the tokens by which a link acts, whose names do not say that they are secret.
func redacted(rawURL string) string {
	target, err := url.Parse(rawURL)
	if err != nil {
		return ""
	}
	pairs := strings.Split(target.RawQuery, "&")
	for i, pair := range pairs {
		if name, value, _ := strings.Cut(pair, "="); value != "" && template.IsActionToken(name) {
			pairs[i] = name + "=" + template.Redacted
		}
	}
	target.RawQuery = strings.Join(pairs, "&")
	return template.RedactURL(target.String())
}

func (w *walker) formOf(page *site.Page, seen seenForm) site.Form {
	form := seen.Form
	for _, hidden := range seen.Carried {
		form.Hidden = append(form.Hidden, hidden[0])
	}
	form.Action, form.IsGuess, form.IsScripted = redacted(form.Action), seen.IsGuess, seen.IsScripted
	if w.formIDs[seen.Key] == "" {
		w.formIDs[seen.Key] = w.names.Take(w.Things.FormName(page, &form, form.Submit), "-")
	}
	w.know(seen.Key)
	form.ID, form.Search = w.formIDs[seen.Key], nil
	fields := words.Names{}
	for i, field := range form.Fields {
		form.Fields[i].ID = fields.Take(idOf(field.Name, field.Label, field.Type), "-")
	}
	if form.Submit != nil {
		form.Submit.ID = "submit"
	}
	return form
}
