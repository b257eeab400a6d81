package jobs

import (
	"context"
	"fmt"
	"net/url"
	"slices"

	"apimemcp/internal/jobs/metrics"
	"apimemcp/internal/jobs/runs"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/template"
)

// Stats sum up the caller's runs.
type Stats struct {
	// TotalImages counts the items that successful runs gave.
	TotalImages int64 `json:"totalImages"`
	// RecentDomains are the hosts of the last ten successful runs, from the newest on.
	RecentDomains     []string             `json:"recentDomains"`
	LastSuccessfulRun *string              `json:"lastSuccessfulRun"`
	Templates         []runs.TemplateStats `json:"templates"`
	Warnings          []string             `json:"warnings,omitempty"`
}

// Stats takes the same time however many runs there have been.
func (s *Service) Stats(ctx context.Context) (*Stats, error) {
	templates, err := s.History.Stats(ctx, s.Caller.EndUser)
	if err != nil {
		return nil, err
	}
	summary, err := s.summarize(ctx, templates)
	if err != nil {
		return nil, err
	}
	stats := &Stats{TotalImages: summary.Items, RecentDomains: []string{}, Templates: templates}
	for _, row := range slices.Backward(summary.Recent) {
		if stats.LastSuccessfulRun == nil {
			stats.LastSuccessfulRun = &row.Timestamp
		}
		if page, err := url.Parse(row.URL); err == nil && page.Host != "" && !slices.Contains(stats.RecentDomains, page.Hostname()) {
			stats.RecentDomains = append(stats.RecentDomains, page.Hostname())
		}
	}
	if summary.Unreadable > 0 {
		stats.Warnings = []string{
			fmt.Sprintf("Rows of %s that lack a timestamp, a url or a whole imageCount were not counted: %d.", workspace.MetricsPath, summary.Unreadable),
		}
	}
	return stats, nil
}

// summarize reads the owner's CSV file. That lacks an end user's runs, and those of a fleet's other machines.
func (s *Service) summarize(ctx context.Context, templates []runs.TemplateStats) (summary metrics.Summary, err error) {
	if s.Caller.EndUser == "" && !s.isFleet() {
		return metrics.Summarize(s.Workspace)
	}
	for _, stats := range templates {
		summary.Items += stats.Items
	}
	page, err := s.ListRuns(ctx, runs.Filter{State: runs.Succeeded, Limit: metrics.RecentRows})
	if err != nil {
		return summary, err
	}
	for _, run := range slices.Backward(page.Runs) {
		if run.Kind == "" {
			summary.Recent = append(summary.Recent, metrics.Row{Timestamp: template.Timestamp(run.CreatedAt), URL: run.URL})
		}
	}
	return summary, nil
}

func (s *Service) appendMetrics(success runs.Success) {
	if success.EndUser != "" {
		return
	}
	row := metrics.Row{Timestamp: template.Timestamp(success.At), TemplateID: success.TemplateID, URL: success.URL, Items: success.Items}
	if err := metrics.Append(s.Workspace, row); err != nil {
		s.Log.Warn("could not add to "+workspace.MetricsPath, "error", err)
	}
}

// RunSeries returns count points of hoursEach hours, up to now, of one template or with no id of all.
func (s *Service) RunSeries(ctx context.Context, templateID string, hoursEach, count int) ([]runs.Point, error) {
	return s.History.Series(ctx, s.Caller.EndUser, templateID, hoursEach, count)
}
