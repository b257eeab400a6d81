package reader

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"

	"apimemcp/internal/read/messages"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/job"
	"apimemcp/runtime/script"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

var (
	//go:embed page.js
	readPage string
	//go:embed copy.js
	createCopier string
	//go:embed rows.js
	createRowKeeper string
)

// maxScrolls ends a feed that has no bottom.
const maxScrolls = 100

// browse reads the page as Chromium shows it once its scripts have run.
func (f *fetch) browse(ctx context.Context) (*page, error) {
	wait, scroll := cmp.Or(f.SelectorWait, DefaultSelectorWait), f.Scroll || f.scrollsIfBrowsed
	options, err := json.Marshal(map[string]any{
		"selector": f.selector(), "waitMs": wait.Milliseconds(), "flatten": f.needsTree(),
		"scroll": scroll, "maxScrolls": maxScrolls, "scrollMs": f.timeout().Milliseconds() / 2,
	})
	if err != nil {
		return nil, err
	}
	code := fmt.Sprintf("async function () { return (%s)((window) => %s, (%s)(), %s, %s); }", readPage, script.Agent, createCopier, createRowKeeper, options)
	work := job.Job{
		Template: &template.Template{Script: template.Script{Code: code, ReadsStyles: f.selector() != "" || scroll || f.needsTree(), ReadsImages: scroll}},
		URL:      f.target, Header: f.header, Access: f.access, Settle: f.selector() == "",
	}
	outcome, failed, err := f.Engine.Visit(ctx, work)
	f.Log.Info("browser", "url", template.RedactURL(outcome.FinalURL), "status", outcome.Status, "stage", outcome.Stage)
	if err != nil {
		return nil, fault.Advise(err, fault.Advice{fault.HTTP: fault.StatusAdvice(outcome.Status, false), fault.LoginRequired: f.renewal})
	}
	var seen struct {
		Problem, Type, Text string
		Policies            []string
		Endless             bool
	}
	if err := json.Unmarshal(outcome.JSON, &seen); err != nil {
		return nil, err
	}
	switch about := (messages.Values{"Selector": f.selector(), "Limit": wait}); seen.Problem {
	case "invalid":
		return nil, invalid("fetch.badSelector", about)
	case "absent":
		return nil, messages.Fault(fault.Timeout, "fetch.noSelector", about)
	}
	if f.content.Warnings = append(f.content.Warnings, outcome.Warnings...); seen.Endless {
		f.warn("fetch.endless", nil)
	}
	shown := &page{Response: &web.Response{URL: outcome.FinalURL, Status: outcome.Status}, engine: string(template.Browser), mediaType: seen.Type, text: seen.Text}
	shown.Header = http.Header{"Content-Security-Policy": seen.Policies}
	shown.trail = *cmp.Or(outcome.Trail, new(web.PublicTrail()))
	shown.kind, shown.tree = kindOf(nil, seen.Type), sync.OnceValues(shown.parse)
	if failed == nil {
		return shown, nil
	}
	// A page that has much to say is worth reading without the part that failed.
	if tree, _ := shown.tree(); tree != nil && tree.Survey().IsBrief() {
		return nil, fault.Advise(fault.Verdict(failed.Code, "%s", failed.Message),
			fault.Advice{fault.HTTP: fault.StatusAdvice(failed.Status, false), fault.LoginRequired: f.renewal})
	}
	f.content.Warnings = append(f.content.Warnings, failed.Message)
	return shown, nil
}
