package app

import (
	"context"

	"apimemcp/runtime/engine"
)

// runSchedules fires schedules until ctx ends.
func (a *App) runSchedules(context.Context) {}

// taggedRunEnded is told at least once of the end of a schedule's run.
func (a *App) taggedRunEnded(context.Context, string, *engine.Result) error { return nil }
