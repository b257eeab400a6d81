package app

import (
	"context"
	"fmt"
)

// Removed is a template that was deleted.
type Removed struct {
	Success bool   `json:"success"`
	ID      string `json:"templateId"`
	// Schedules has the ids of those that went with it.
	Schedules []string `json:"cancelledSchedules,omitempty"`
}

// RemoveTemplate deletes a template and the schedules that name it, which would otherwise run the next template of that id.
func (a *App) RemoveTemplate(ctx context.Context, id string) (*Removed, error) {
	if err := a.Catalog.Remove(id); err != nil {
		return nil, err
	}
	cancelled, err := a.Jobs.CancelSchedulesOf(context.WithoutCancel(ctx), id)
	if err != nil {
		return nil, fmt.Errorf("the template is deleted, but any schedules of it are left to cancel: %w", err)
	}
	return &Removed{Success: true, ID: id, Schedules: cancelled}, nil
}
