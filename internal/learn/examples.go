package learn

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"apimemcp/compiler"
	"apimemcp/compiler/synth"
	"apimemcp/internal/catalog"
	"apimemcp/internal/learn/probe"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Example is a page with the values that are wanted from it.
type Example struct {
	URL    string `json:"url"`
	Output Output `json:"output"`
	// page and origins are set if the values were pointed at.
	page    *synth.Page
	origins []int
}

// Output is a record, or some rows of a list.
type Output struct{ json.RawMessage }

// Draft is the template that examples yield, before it is stored.
type Draft struct {
	*synth.Result
	// Paginate has led past the first page.
	Paginate *template.Paginate `json:"paginate,omitempty"`
	// Data is what the script gives on the first example's page.
	Data json.RawMessage `json:"data"`
}

// TryExamples writes the script that gives the examples and runs it on their pages. It stores nothing.
// request and settings say how to load a page.
func (s *Service) TryExamples(ctx context.Context, request engine.Request, settings template.Settings, examples []Example) (*Draft, error) {
	if len(examples) == 0 || len(examples) > compiler.MaxSampleURLs {
		return nil, fault.New(fault.InvalidInput, "Give from 1 to %d examples, each with a url and an output.", compiler.MaxSampleURLs)
	}
	for _, example := range examples {
		if _, err := web.ParseURL(example.URL); err != nil {
			return nil, err
		} else if err := synth.CheckOutput(example.Output.RawMessage); err != nil {
			return nil, err
		}
	}
	visits, loaded := make([]probe.Page, len(examples)), make([]synth.Example, len(examples))
	for i, example := range examples {
		request.URL = example.URL
		visits[i] = probe.New(s.Engine, request, settings)
		if example.page == nil {
			page, err := visits[i].Load(ctx)
			if example.page = page; err != nil {
				return nil, err
			}
		}
		loaded[i] = synth.Example{Page: example.page, Output: example.Output.RawMessage, Origins: example.origins}
	}
	var others []*synth.Page
	if sibling := loaded[0].Page.Sibling(); len(examples) == 1 && sibling != "" && gjson.ParseBytes(loaded[0].Output).IsObject() {
		request.URL, request.Timeout, request.Repeat = sibling, 5*time.Second, true
		if page, err := probe.New(s.Engine, request, settings).Load(ctx); err == nil {
			others = append(others, page)
		}
	}
	result, err := synth.FromExamples(loaded, others...)
	if err != nil {
		return nil, err
	}
	draft := &Draft{Result: result}
	for i, example := range slices.Backward(loaded) {
		if draft.Data, err = draft.confirm(ctx, visits[i], example); err != nil {
			return nil, err
		}
	}
	if settings.Paginate == nil {
		pagers := result.Pagers()
		if draft.Paginate = visits[0].FirstPager(ctx, result.Script, pagers); draft.Paginate == nil && len(pagers) > 0 && !pagers[0].Scroll {
			draft.Doubts = append(draft.Doubts, "The list seems to have more pages, but none could be reached, so one page is read. To read all, set paginate.")
		}
	}
	return draft, ctx.Err()
}

// confirm runs the script, which so far was tried only on a copy of the page.
func (d *Draft) confirm(ctx context.Context, v probe.Page, example synth.Example) (json.RawMessage, error) {
	result := v.Run(ctx, d.Script, nil)
	if !result.Success {
		return nil, probe.FailureOf(result)
	} else if example.Gives(result.Data) {
		return result.Data, nil
	}
	if again, err := v.Load(ctx); err == nil && !example.Gives(d.Result.Data(again)) {
		d.Doubts = append(
			d.Doubts,
			fmt.Sprintf("%s changes from one load to the next, and no longer has all values of its example. Check the data.", result.Meta.URL),
		)
		return result.Data, nil
	}
	return nil, fault.New(fault.NotVerified, "The script that was written for %s does not give its example there. It gives %.300s", result.Meta.URL, result.Data)
}

// RegisterExamples registers the script that gives the examples. What the registration itself says goes before what they show.
func (s *Service) RegisterExamples(ctx context.Context, registration catalog.Registration, examples []Example) (*catalog.Registered, error) {
	return s.registerExamples(ctx, engine.Request{}, registration, examples)
}

func (s *Service) registerExamples(ctx context.Context, login engine.Request, registration catalog.Registration,
	examples []Example,
) (*catalog.Registered, error) {
	if err := s.OwnerOnly("change templates"); err != nil {
		return nil, err
	}
	if registration.Source != nil || registration.Steps != nil || registration.Requests != nil {
		return nil, fault.New(fault.InvalidInput, "Examples take the place of a script, steps and requests. Give one or the other.")
	}
	draft, err := s.TryExamples(ctx, login, registration.Settings, examples)
	if err != nil {
		return nil, err
	}
	settings := &registration.Settings
	var urls []string
	for _, example := range examples {
		urls = append(urls, example.URL)
	}
	settings.SampleURLs = append(slices.Compact(urls), slices.DeleteFunc(settings.SampleURLs, func(url string) bool { return slices.Contains(urls, url) })...)
	if settings.OutputSchema == nil {
		settings.OutputSchema = draft.OutputSchema
	}
	if !slices.Contains(registration.Given, "paginate") {
		settings.Paginate, registration.Given = cmp.Or(settings.Paginate, draft.Paginate), append(registration.Given, "paginate")
	}
	registration.Source, registration.Steps, registration.Requests = &draft.Script, json.RawMessage("null"), json.RawMessage("null")
	registered, err := s.Catalog.Register(ctx, registration)
	if err != nil {
		return nil, err
	}
	registered.Notes = append(draft.Doubts, registered.Notes...)
	subject, _, err := s.subjectOf(registration.ID, login)
	if err = cmp.Or(err, s.ForgetElements(registration.ID)); err == nil {
		err = s.keepDescribed(registration.ID, describeFirstSample(ctx, subject))
	}
	if err != nil {
		registered.Notes = append(registered.Notes, undescribed(registration.ID, err))
	}
	return registered, nil
}
