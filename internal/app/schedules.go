package app

import (
	"context"

	"apimemcp/internal/schedule"
	"apimemcp/runtime/fault"
)

// Scheduled is a schedule that was just made.
type Scheduled struct {
	schedule.Status
	Notes []string `json:"notes"`
}

// ScheduleList is the caller's schedules, oldest first.
type ScheduleList struct {
	Schedules []schedule.Status `json:"schedules"`
	// Problems are those of the file that holds them.
	Problems []string `json:"problems,omitempty"`
}

var errNoSchedules = fault.New(fault.Unsupported, "Schedules are not available.")

// Schedule has a template run at set times.
func (a *App) Schedule(context.Context, schedule.Spec) (*Scheduled, error) {
	return nil, errNoSchedules
}

// Schedules lists the caller's.
func (a *App) Schedules(context.Context) (*ScheduleList, error) {
	return &ScheduleList{Schedules: []schedule.Status{}}, nil
}

// CancelSchedule ends one of the caller's schedules.
func (a *App) CancelSchedule(context.Context, string) error { return errNoSchedules }
