package runs

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

type subject struct{ endUser, templateID string }

// summary is what the roll-ups take from one run. The table run_uncounted holds it as JSON.
type summary struct {
	RunID, EndUser, TemplateID string
	At                         time.Time
	Succeeded, Browserless     bool
	Items, DurationMs          int64
	ErrorCode                  fault.Code `json:",omitempty"`
	Error                      string     `json:",omitempty"`
}

// tally is what some runs of one template add to the roll-ups.
type tally struct {
	runs, succeeded, browserless, items int64
	lastError                           *summary
	durations                           map[int64]int64
	hours                               map[int64]hourTally
}

type hourTally struct{ runs, succeeded, totalMs int64 }

// summarize leaves out what says nothing of a template's health.
func summarize(endings []*ending) (counted []*summary) {
	for _, e := range endings {
		if e.Kind == "" && e.TemplateID != "" && e.ErrorCode != fault.NoTemplate && e.State != InputRequired && e.State != Cancelled {
			counted = append(counted, &summary{
				RunID: e.ID, EndUser: e.EndUser, TemplateID: storable(e.TemplateID, maxName), At: e.At, Items: e.Items, DurationMs: e.DurationMs,
				Succeeded: e.State == Succeeded, Browserless: e.Engine != template.Browser, ErrorCode: e.ErrorCode, Error: e.Error,
			})
		}
	}
	return counted
}

// roundDuration keeps two digits, so that a template has a few hundred different durations at most.
func roundDuration(ms int64) int64 {
	unit := int64(1)
	for ms/unit >= 100 {
		unit *= 10
	}
	return (ms + unit/2) / unit * unit
}

func (t *tally) add(e *summary) {
	start := e.At.Truncate(time.Hour).UnixMilli()
	hour := t.hours[start]
	t.runs, hour.runs = t.runs+1, hour.runs+1
	if e.Succeeded {
		t.succeeded, t.items = t.succeeded+1, t.items+e.Items
		hour.succeeded, hour.totalMs = hour.succeeded+1, hour.totalMs+e.DurationMs
		t.durations[roundDuration(e.DurationMs)]++
		if e.Browserless {
			t.browserless++
		}
	} else if t.lastError == nil || !e.At.Before(t.lastError.At) {
		t.lastError = e
	}
	t.hours[start] = hour
}

func rollUp(ctx context.Context, tx *sql.Tx, ended []*summary) error {
	tallies := map[subject]*tally{}
	for _, e := range ended {
		of := subject{e.EndUser, e.TemplateID}
		if tallies[of] == nil {
			tallies[of] = &tally{durations: map[int64]int64{}, hours: map[int64]hourTally{}}
		}
		tallies[of].add(e)
	}
	// Transactions that lock the totals in one order cannot deadlock.
	for _, of := range slices.SortedFunc(maps.Keys(tallies), func(a, b subject) int {
		return cmp.Or(cmp.Compare(a.endUser, b.endUser), cmp.Compare(a.templateID, b.templateID))
	}) {
		if err := tallies[of].store(ctx, tx, of); err != nil {
			return err
		}
	}
	return nil
}

func (t *tally) store(ctx context.Context, tx *sql.Tx, of subject) (err error) {
	execute := func(statement string, args ...any) {
		if err == nil {
			_, err = tx.ExecContext(ctx, statement, append([]any{of.endUser, of.templateID}, args...)...)
		}
	}
	execute("INSERT INTO run_totals AS t (end_user, template_id, runs, succeeded, browserless, items) VALUES ($1, $2, $3, $4, $5, $6) "+
		"ON CONFLICT (end_user, template_id) DO UPDATE SET runs = t.runs + $3, succeeded = t.succeeded + $4, browserless = t.browserless + $5, items = t.items + $6",
		t.runs, t.succeeded, t.browserless, t.items)
	if e := t.lastError; e != nil {
		execute("UPDATE run_totals SET last_error_us = $3, last_error_run = $4, last_error_code = $5, last_error = $6 "+
			"WHERE end_user = $1 AND template_id = $2 AND last_error_us <= $3", e.At.UnixMicro(), e.RunID, string(e.ErrorCode), e.Error)
	}
	for duration, runs := range t.durations {
		execute("INSERT INTO run_durations AS d (end_user, template_id, duration_ms, runs) VALUES ($1, $2, $3, $4) "+
			"ON CONFLICT (end_user, template_id, duration_ms) DO UPDATE SET runs = d.runs + $4", duration, runs)
	}
	for start, hour := range t.hours {
		execute("INSERT INTO run_hours AS h (end_user, template_id, hour_start, runs, succeeded, total_ms) VALUES ($1, $2, $3, $4, $5, $6) "+
			"ON CONFLICT (end_user, hour_start, template_id) DO UPDATE SET runs = h.runs + $4, succeeded = h.succeeded + $5, total_ms = h.total_ms + $6",
			start, hour.runs, hour.succeeded, hour.totalMs)
	}
	return err
}
