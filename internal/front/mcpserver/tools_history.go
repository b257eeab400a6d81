package mcpserver

import (
	"context"

	"apimemcp/internal/app"
	"apimemcp/internal/jobs"
	"apimemcp/runtime/mcpserve"
)

type runIDArgs struct {
	RunID string `json:"runId" jsonschema:"From the run's meta."`
}

// viewArgs say how much of a run's data to return.
type viewArgs struct {
	Select         []string `json:"select,omitempty" jsonschema:"Return only these paths of the data."`
	MaxResultChars *int     `json:"maxResultChars,omitempty" jsonschema:"Longer data goes to dataFile. Default 45000; 0 lifts the limit."`
}

func (v viewArgs) show(a *app.App, report *jobs.RunReport) any {
	return struct {
		mcpserve.Bounded
		jobs.RunStatus
	}{limit(a, v.MaxResultChars).Bound(report.Result), report.RunStatus}
}

type inspectRunArgs struct {
	runIDArgs
	viewArgs
}

var inspectRun = tool[inspectRunArgs]{
	name:  "inspect_run",
	title: "Inspect a run",
	description: "Return a run's result and its state: queued, running, input_required, succeeded, failed, " +
		"cancelled or outcome_unknown (a write may have taken effect).",
	effects: effects{readOnly: true, idempotent: true},
	handle: func(ctx context.Context, a *app.App, c call[inspectRunArgs]) (any, bool, error) {
		report, err := a.Jobs.InspectRun(ctx, c.args.RunID, c.args.Select)
		if err != nil {
			return nil, true, err
		}
		return c.args.show(a, report), false, nil
	},
}

type resumeRunArgs struct {
	runIDArgs
	Answers jsonObject `json:"answers" jsonschema:"Values for the missing inputs."`
	viewArgs
}

var resumeRun = tool[resumeRunArgs]{
	name:        "resume_run",
	title:       "Resume a run",
	description: "Go on with a run in input_required, under the same runId.",
	effects:     effects{destructive: true, openWorld: true},
	listed:      allBut("maxResultChars", "select"),
	handle: func(ctx context.Context, a *app.App, c call[resumeRunArgs]) (any, bool, error) {
		report, err := a.ResumeRun(ctx, c.args.RunID, c.args.Answers, c.args.Select)
		if err != nil {
			return nil, true, err
		}
		return c.args.show(a, report), !report.Success, nil
	},
}

var cancelRun = tool[runIDArgs]{
	name:        "cancel_run",
	title:       "Cancel a run",
	description: "Stop a run that has not ended, and return its state. What it has done is not undone.",
	effects:     effects{destructive: true, idempotent: true},
	handle: func(ctx context.Context, a *app.App, c call[runIDArgs]) (any, bool, error) {
		report, err := a.Jobs.CancelRun(ctx, c.args.RunID)
		if err != nil {
			return nil, true, err
		}
		return viewArgs{}.show(a, report), false, nil
	},
}

var getExtractionStats = tool[struct{}]{
	name:        "get_extraction_stats",
	title:       "Statistics of runs",
	description: "Totals of the successful runs, and for each template its runs, success rate, median and p95 time, share without a browser and last error.",
	effects:     effects{readOnly: true, idempotent: true},
	handle: func(ctx context.Context, a *app.App, _ call[struct{}]) (any, bool, error) {
		stats, err := a.Jobs.Stats(ctx)
		return stats, false, err
	},
}
