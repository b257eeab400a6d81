package mcpserver

import (
	"context"
	"time"

	"apimemcp/internal/app"
	"apimemcp/internal/learn"
)

// rescanPatience is under the minute after which clients give up on a call.
const rescanPatience = 40 * time.Second

type rescanArgs struct {
	Targets  []string `json:"targets,omitempty" jsonschema:"Site names, template ids or domains. Default all."`
	Write    bool     `json:"write,omitempty" jsonschema:"Apply the repairs."`
	NoHeal   bool     `json:"noHeal,omitempty"`
	MaxPages int      `json:"maxPages,omitempty"`
	loginArgs
}

var rescanSite = tool[rescanArgs]{
	name:  "rescan_site",
	title: "Rescan and heal",
	description: "Report how a site has changed, and heal templates' broken selectors. Call it once while a hand-written template works, " +
		"so it can be healed later. " +
		"Returns {summary, repairs, brokenSelectors, changes}, or if slow a runId for inspect_run.",
	effects: effects{destructive: true, idempotent: true, openWorld: true},
	listed:  allBut("cookieString", "noHeal"),
	handle: func(ctx context.Context, a *app.App, c call[rescanArgs]) (any, bool, error) {
		args := c.args
		runID, done, err := a.Learn.StartRescan(ctx, learn.Rescan{
			Targets: args.Targets, Write: args.Write, NoHeal: args.NoHeal, MaxPages: args.MaxPages, Request: args.request(""),
		})
		if err != nil {
			return nil, true, err
		}
		select {
		case result := <-done:
			return result.Data, false, result.Err()
		case <-time.After(rescanPatience):
		case <-ctx.Done():
		}
		return map[string]any{"success": true, "runId": runID, "state": "running"}, false, nil
	},
}
