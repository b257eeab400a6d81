package learn

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"strings"
	"time"

	"apimemcp/compiler/synth"
	"apimemcp/compiler/words"
	"apimemcp/internal/catalog"
	"apimemcp/internal/learn/pointing"
	"apimemcp/internal/read/recent"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

// shownPage is a page that somebody is pointing at. It is kept as it was shown, since the site's may change meanwhile.
type shownPage struct {
	request  engine.Request
	snapshot string
}

func newShownPages() *recent.Cache[string, shownPage] {
	return &recent.Cache[string, shownPage]{MaxWeight: 64 << 20, Lifetime: 30 * time.Minute}
}

// ErrPageGone refuses picks on a page whose copy was dropped.
var ErrPageGone = fault.New(fault.InvalidInput, "The server has no copy of a page with that id. Load the page again.")

// Shown is a picture of a page, to which picks can refer by its id.
type Shown struct {
	PageID string `json:"pageId"`
	// SuggestedID is one for its template that is not taken.
	SuggestedID string `json:"suggestedId"`
	*pointing.Picture
}

// ShowPage photographs a page for somebody to point at its values.
func (s *Service) ShowPage(ctx context.Context, request engine.Request) (*Shown, error) {
	if err := s.OwnerOnly("make templates"); err != nil {
		return nil, err
	}
	picture, snapshot, err := pointing.Take(ctx, s.Engine, request, s.Read.Debug(false))
	if err != nil {
		return nil, err
	}
	shown := &Shown{PageID: engine.NewRunID(), SuggestedID: s.freeID(picture), Picture: picture}
	s.shown.Update(shown.PageID, func(shownPage) (shownPage, int) { return shownPage{request, snapshot}, len(snapshot) })
	return shown, nil
}

func (s *Service) freeID(picture *pointing.Picture) string {
	named := words.ASCII(picture.Title)
	if address, err := url.Parse(picture.URL); err == nil && len(named) == 0 {
		named = words.ASCII(address.Hostname())
	}
	return words.Numbered(cmp.Or(strings.Join(named[:min(3, len(named))], "-"), "page"), "-", func(id string) bool {
		entry, _, _ := s.Workspace.Load(id)
		return entry != nil
	})
}

// Preview is what a template made from some picks would give on their page.
type Preview struct {
	Data   json.RawMessage `json:"data"`
	Doubts []string        `json:"doubts,omitempty"`
}

// PreviewPicks visits no site and stores nothing.
func (s *Service) PreviewPicks(pageID string, picks pointing.Picks) (*Preview, error) {
	example, _, err := s.exampleOf(pageID, picks)
	if err != nil {
		return nil, err
	}
	result, err := synth.FromExamples([]synth.Example{example})
	if err != nil {
		return nil, err
	}
	return &Preview{result.Data(example.Page), result.Doubts}, nil
}

// RegisterPicks makes a new template from the example that the picks stand for.
func (s *Service) RegisterPicks(ctx context.Context, id, pageID string, picks pointing.Picks) (*catalog.Registered, error) {
	example, request, err := s.exampleOf(pageID, picks)
	if err != nil {
		return nil, err
	}
	// Samples run without a connection, and would only find the login page.
	registration := catalog.Registration{ID: id, Revision: new(""), Untried: request.Connection != ""}
	return s.registerExamples(ctx, request, registration, []Example{{request.URL, Output{example.Output}, example.Page, example.Origins}})
}

func (s *Service) exampleOf(pageID string, picks pointing.Picks) (example synth.Example, _ engine.Request, err error) {
	shown, found := s.shown.Get(pageID)
	if err := s.OwnerOnly("make templates"); err != nil {
		return example, engine.Request{}, err
	} else if !found {
		return example, engine.Request{}, ErrPageGone
	}
	page, err := synth.Load(shown.snapshot, nil)
	if err == nil {
		example, err = picks.Example(page)
	}
	return example, shown.request, err
}
