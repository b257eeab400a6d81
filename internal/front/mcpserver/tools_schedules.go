package mcpserver

import (
	"context"

	"apimemcp/internal/app"
	"apimemcp/internal/jobs/schedule"
	"apimemcp/runtime/crawl"
)

// scheduleArgs converts to a schedule.Spec.
type scheduleArgs struct {
	TargetURL       string       `json:"targetUrl,omitempty" jsonschema:"The page. May be left out for a template with a fixedTargetUrl."`
	TemplateID      string       `json:"templateId,omitempty" jsonschema:"Default: the template that serves targetUrl."`
	Cron            string       `json:"cronExpression" jsonschema:"Five fields: minute hour day month weekday."`
	Timezone        string       `json:"timezone,omitempty" jsonschema:"Such as Europe/Berlin. Default: local time."`
	Input           jsonObject   `json:"input,omitempty" jsonschema:"Values for the template's inputSchema."`
	ConnectionID    string       `json:"connectionId,omitempty" jsonschema:"Sign in with this app connection."`
	UseSavedCookies *bool        `json:"useSavedCookies,omitempty"`
	NotifyURL       string       `json:"notifyUrl,omitempty" jsonschema:"A webhook to tell when the data changes, or the template breaks or recovers."`
	Select          []string     `json:"select,omitempty" jsonschema:"Keep and compare only these paths, such as items[].{name,price}."`
	OutputPath      string       `json:"outputPath,omitempty" jsonschema:"A file of rows that each run replaces, or updates by key."`
	Key             string       `json:"key,omitempty"`
	Overwrite       bool         `json:"overwrite,omitempty"`
	HostRate        *float64     `json:"hostRate,omitempty"`
	Crawl           *crawl.Scope `json:"crawl,omitempty" jsonschema:"Crawl from targetUrl with the template, as crawl_site does. {} takes the defaults."`
}

var scheduleCheck = tool[scheduleArgs]{
	name:        "schedule_stock_check",
	title:       "Schedule a template",
	description: "Run a template at set times, keep its results and report changes. Fires only while a server or worker runs.",
	// A template's script may click or submit.
	effects: effects{destructive: true, openWorld: true},
	listed:  allBut("hostRate", "crawl"),
	handle: func(ctx context.Context, a *app.App, c call[scheduleArgs]) (any, bool, error) {
		scheduled, err := a.Jobs.Schedule(ctx, schedule.Spec(c.args))
		return scheduled, false, err
	},
}

var listSchedules = tool[struct{}]{
	name:        "list_schedules",
	title:       "List schedules",
	description: "List schedules with nextRun, lastRun and lastChange. inspect_run has a run's data.",
	effects:     effects{readOnly: true, idempotent: true},
	handle: func(ctx context.Context, a *app.App, _ call[struct{}]) (any, bool, error) {
		list, err := a.Jobs.Schedules(ctx)
		return list, false, err
	},
}

type cancelScheduleArgs struct {
	JobID string `json:"jobId"`
}

var cancelSchedule = tool[cancelScheduleArgs]{
	name:        "cancel_schedule",
	title:       "Cancel a schedule",
	description: "Delete a schedule. Its past runs are kept.",
	effects:     effects{destructive: true, idempotent: true},
	handle: func(ctx context.Context, a *app.App, c call[cancelScheduleArgs]) (any, bool, error) {
		return map[string]any{"success": true, "jobId": c.args.JobID}, false, a.Jobs.CancelSchedule(ctx, c.args.JobID)
	},
}
