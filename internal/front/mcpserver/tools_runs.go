package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"apimemcp/compiler"
	"apimemcp/internal/app"
	"apimemcp/internal/jobs"
	"apimemcp/internal/learn"
	"apimemcp/runtime/dataset"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/mcpserve"
	"apimemcp/runtime/outfile"
	"apimemcp/runtime/template"
)

// loadArgs say how one page is loaded, and how much of the result to return.
type loadArgs struct {
	accessArgs
	SimulateLowBandwidth *bool `json:"simulateLowBandwidth,omitempty" jsonschema:"Absent: no images, media or fonts. true: no CSS either. false: load everything."`
	AllowStatus          []int `json:"allowStatus,omitempty" jsonschema:"HTTP error statuses whose pages are data."`
	AllowEmpty           bool  `json:"allowEmpty,omitempty"`
	TimeoutMs            int32 `json:"timeoutMs,omitempty" jsonschema:"Limit for the whole run. Default: the template's, else 30000."`
	MaxResultChars       *int  `json:"maxResultChars,omitempty" jsonschema:"Longer data goes to dataFile, with a preview in the reply. Default 45000; 0 lifts the limit."`
}

func (l loadArgs) request(url string) engine.Request {
	request := l.accessArgs.request(url)
	request.LowBandwidth, request.AllowStatus, request.AllowEmpty = l.SimulateLowBandwidth, l.AllowStatus, l.AllowEmpty
	request.Timeout = time.Duration(l.TimeoutMs) * time.Millisecond
	return request
}

// outputArgs send rows to a file.
type outputArgs struct {
	OutputPath string `json:"outputPath,omitempty" jsonschema:"Write rows to this .csv, .jsonl, .json, .parquet or .sqlite; get a summary."`
	Overwrite  bool   `json:"overwrite,omitempty"`
	Resume     bool   `json:"resume,omitempty"`
	Key        string `json:"key,omitempty" jsonschema:"Field by which to update a .sqlite."`
}

func (o outputArgs) options() outfile.Options {
	return outfile.Options{Path: o.OutputPath, Overwrite: o.Overwrite, Resume: o.Resume, Key: o.Key}
}

func (o outputArgs) isGiven() bool { return o != outputArgs{} }

func savedReply(saved *jobs.Saved, err error) (any, bool, error) {
	return saved, err != nil || !saved.Success, err
}

type executeArgs struct {
	TargetURL       string     `json:"targetUrl,omitempty" jsonschema:"The page. May be left out for a template with a fixedTargetUrl."`
	TemplateID      string     `json:"templateId,omitempty" jsonschema:"Default: the template that serves targetUrl."`
	Task            string     `json:"task,omitempty" jsonschema:"Words in place of templateId. Runs a clear match that only reads, or lists candidates."`
	TargetURLs      []string   `json:"targetUrls,omitempty" jsonschema:"Many pages in place of targetUrl. The reply has results, in the same order."`
	Concurrency     int        `json:"concurrency,omitempty" jsonschema:"How many of targetUrls run at once."`
	HostRate        *float64   `json:"hostRate,omitempty" jsonschema:"Runs a second for each host. Default 5; 0 lifts the limit."`
	Input           jsonObject `json:"input,omitempty" jsonschema:"Values for the template's inputSchema."`
	Select          []string   `json:"select,omitempty" jsonschema:"Return only these paths of the data, such as results[].{id,title} or total."`
	Watch           bool       `json:"watch,omitempty" jsonschema:"Show the run in a visible browser."`
	SaveCookies     *bool      `json:"saveCookies,omitempty" jsonschema:"false: do not save cookieString for the template."`
	UseSavedCookies *bool      `json:"useSavedCookies,omitempty" jsonschema:"Use the template's saved cookies. Default: only a recording's own."`
	Async           bool       `json:"async,omitempty" jsonschema:"Queue the run and return its runId at once, for inspect_run."`
	IdempotencyKey  string     `json:"idempotencyKey,omitempty" jsonschema:"Calls with the same key make one run, and all get its result."`
	outputArgs
	loadArgs
}

var executeExtraction = tool[executeArgs]{
	name:        "execute_native_extraction",
	title:       "Run a template",
	description: "Run a registered template on a page. Returns {success, data, meta}, or {success: false, error, errorCode, meta}.",
	// A template's script may click or submit.
	effects: effects{destructive: true, openWorld: true},
	listed:  allBut("simulateLowBandwidth", "saveCookies", "allowStatus", "concurrency", "hostRate", "watch"),
	handle: func(ctx context.Context, a *app.App, c call[executeArgs]) (any, bool, error) {
		if c.args.Task != "" {
			return executeTask(ctx, a, c)
		}
		return execute(ctx, a, c)
	},
}

// executeTask adds to the run's reply what was made of the task.
func executeTask(ctx context.Context, a *app.App, c call[executeArgs]) (any, bool, error) {
	if c.args.TemplateID != "" {
		return nil, true, fault.New(fault.InvalidInput, "Give task or templateId, not both.")
	}
	chosen, err := a.Catalog.ChooseForTask(c.args.Task, cmp.Or(c.args.TargetURL, cmp.Or(c.args.TargetURLs...)), c.args.Input)
	if err != nil {
		return nil, true, err
	}
	c.args.TemplateID, c.args.TargetURL = chosen.ID, cmp.Or(chosen.URL, c.args.TargetURL)
	if len(chosen.Input) > 0 {
		taken, _ := json.Marshal(chosen.Input)
		if c.args.Input, err = app.JoinInputs(c.args.Input, taken); err != nil {
			return nil, true, err
		}
	}
	reply, failed, err := execute(ctx, a, c)
	if err != nil {
		return nil, true, err
	}
	text, err := template.JSON(reply, "")
	if err == nil {
		text, err = sjson.SetBytes(text, "chosen", chosen)
	}
	if err == nil && chosen.Warning != "" && gjson.GetBytes(text, "meta").Exists() {
		text, err = sjson.SetBytes(text, "meta.warnings.-1", chosen.Warning)
	}
	return json.RawMessage(text), failed, err
}

func execute(ctx context.Context, a *app.App, c call[executeArgs]) (any, bool, error) {
	request := c.args.request(c.args.TargetURL)
	request.Select, request.Watch = c.args.Select, c.args.Watch
	request.SaveCookies, request.UseSavedCookies = !isOff(c.args.SaveCookies), c.args.UseSavedCookies
	if string(c.args.Input) != "null" {
		request.Input = c.args.Input
	}
	if c.args.Async {
		accepted, err := a.Jobs.RunAsync(ctx, jobs.Async{
			ID: c.args.TemplateID, URLs: c.args.TargetURLs, Request: request, Key: c.args.IdempotencyKey, HostRate: c.args.HostRate,
			Output: c.args.options(),
		})
		return accepted, false, err
	}
	ctx, err := a.Paced(ctx, c.args.Concurrency, c.args.HostRate)
	if err != nil {
		return nil, true, err
	}
	work := app.Batch{ID: c.args.TemplateID, URLs: c.args.TargetURLs, Request: request, Progress: c.report}
	if c.args.TargetURLs != nil {
		return executeBatch(ctx, a, c, work)
	} else if c.args.isGiven() {
		return savedReply(a.SaveRun(ctx, work, c.args.IdempotencyKey, c.args.options()))
	}
	result := a.RunOnce(dataset.Watch(ctx, c.report), c.args.TemplateID, request, c.args.IdempotencyKey)
	return limit(a, c.args.MaxResultChars).Bound(result), !result.Success, nil
}

func executeBatch(ctx context.Context, a *app.App, c call[executeArgs], work app.Batch) (any, bool, error) {
	if c.args.IdempotencyKey != "" {
		return nil, true, app.ErrKeyInBatch
	}
	if c.args.isGiven() {
		return savedReply(a.SaveAll(ctx, work, c.args.options()))
	}
	work.IsBrief = c.isForModel
	done, err := a.RunAll(ctx, work)
	if err != nil {
		return nil, true, err
	}
	reply := struct {
		*app.BatchResult
		mcpserve.Overflow
	}{BatchResult: done}
	reply.Results, reply.Overflow = limit(a, c.args.MaxResultChars).Spill("batch-"+engine.NewRunID(), done.Results)
	return reply, done.Succeeded == 0, nil
}

type inspectArgs struct {
	URL           string          `json:"url" jsonschema:"The page."`
	Fields        []string        `json:"fields,omitempty" jsonschema:"Names of the fields that the scripts are to give, such as title, price."`
	Script        string          `json:"script,omitempty" jsonschema:"A script to try on the page, in place of the outline. It really runs, clicks included."`
	Engine        template.Engine `json:"engine,omitempty" jsonschema:"The engine for script. Default browser."`
	WaitStrategy  template.Wait   `json:"waitStrategy,omitempty" jsonschema:"Default domcontentloaded."`
	ReadySelector string          `json:"readySelector,omitempty" jsonschema:"As in register_extraction_template."`
	loadArgs
}

var inspectPage = tool[inspectArgs]{
	name:  "inspect_page",
	title: "Inspect a page",
	description: "Outline what is worth extracting from a page: its lists (groups) and its record (details), each with sample values and a ready script, " +
		"a tried paginate, tables, forms, JSON-LD and other embedded JSON, and the JSON calls that it made. With script, a dry run that saves nothing.",
	effects: effects{openWorld: true},
	listed:  allBut("allowEmpty", "allowStatus", "maxResultChars", "simulateLowBandwidth", "proxyUrl", "waitStrategy", "timeoutMs"),
	handle: func(ctx context.Context, a *app.App, c call[inspectArgs]) (any, bool, error) {
		result, diagnostics, err := a.Learn.Inspect(ctx, learn.Inspection{
			Request:  c.args.request(c.args.URL),
			Settings: template.Settings{Engine: c.args.Engine, WaitStrategy: c.args.WaitStrategy, ReadySelector: c.args.ReadySelector},
			Source:   c.args.Script,
			Fields:   c.args.Fields,
		})
		if err != nil {
			return nil, true, err
		}
		return struct {
			mcpserve.Bounded
			Diagnostics compiler.Diagnostics `json:"diagnostics,omitempty"`
		}{limit(a, c.args.MaxResultChars).Bound(result), diagnostics}, !result.Success, nil
	},
}
