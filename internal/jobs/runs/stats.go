package runs

import (
	"context"
	"database/sql"
	"math"
	"slices"
	"strings"
	"time"

	"apimemcp/internal/jobs/database"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// TemplateStats cover every run of a template that succeeded or failed, forgotten ones too.
type TemplateStats struct {
	TemplateID string `json:"templateId"`
	Runs       int64  `json:"runs"`
	Succeeded  int64  `json:"succeeded"`
	// SuccessRate is from 0 to 1.
	SuccessRate float64 `json:"successRate"`
	// MedianMs, P95Ms and BrowserlessShare are of the successful runs. Times have two significant digits.
	MedianMs         int64      `json:"medianMs"`
	P95Ms            int64      `json:"p95Ms"`
	BrowserlessShare float64    `json:"browserlessShare"`
	LastError        *LastError `json:"lastError,omitempty"`
	// Items is the sum of each Success's.
	Items int64 `json:"-"`
}

// LastError is a template's latest failure.
type LastError struct {
	RunID     string     `json:"runId"`
	Timestamp string     `json:"timestamp"`
	ErrorCode fault.Code `json:"errorCode"`
	// Error is left out if the run used secrets.
	Error string `json:"error,omitempty"`
}

// share rounds down, so that one failure in a million does not read as none.
func share(part, whole int64) float64 {
	return float64(part*10_000/max(whole, 1)) / 10_000
}

func scanTotals(rows *sql.Rows) (stats TemplateStats, err error) {
	var browserless, failedAt int64
	var last LastError
	err = rows.Scan(&stats.TemplateID, &stats.Runs, &stats.Succeeded, &browserless, &stats.Items, &failedAt, &last.RunID, &last.ErrorCode, &last.Error)
	stats.SuccessRate, stats.BrowserlessShare = share(stats.Succeeded, stats.Runs), share(browserless, stats.Succeeded)
	if failedAt != 0 {
		last.Timestamp, stats.LastError = template.Timestamp(time.UnixMicro(failedAt)), &last
	}
	return stats, err
}

type durationCount struct{ ms, runs int64 }

// percentile is by nearest rank, of counts in rising order.
func percentile(counts []durationCount, fraction float64) int64 {
	var total, seen int64
	for _, count := range counts {
		total += count.runs
	}
	for _, count := range counts {
		if seen += count.runs; float64(seen) >= math.Ceil(fraction*float64(total)) {
			return count.ms
		}
	}
	return 0
}

// Stats describes each template that an end user has run, by id.
func (s *Store) Stats(ctx context.Context, endUser string) ([]TemplateStats, error) {
	db, err := s.counted(ctx)
	if db == nil {
		return []TemplateStats{}, err
	}
	all, err := database.All(ctx, db, scanTotals, "SELECT template_id, runs, succeeded, browserless, items, "+
		"last_error_us, last_error_run, last_error_code, last_error FROM run_totals WHERE end_user = $1", endUser)
	if err != nil {
		return nil, err
	}
	durations := map[string][]durationCount{}
	_, err = database.All(ctx, db, func(rows *sql.Rows) (none struct{}, err error) {
		var id string
		var count durationCount
		err = rows.Scan(&id, &count.ms, &count.runs)
		durations[id] = append(durations[id], count)
		return none, err
	}, "SELECT template_id, duration_ms, runs FROM run_durations WHERE end_user = $1 ORDER BY template_id, duration_ms", endUser)
	for i := range all {
		counts := durations[all[i].TemplateID]
		all[i].MedianMs, all[i].P95Ms = percentile(counts, 0.5), percentile(counts, 0.95)
	}
	slices.SortFunc(all, func(a, b TemplateStats) int { return strings.Compare(a.TemplateID, b.TemplateID) })
	return all, err
}

// MaxSeriesSpan is how far back a series can reach.
const MaxSeriesSpan = 90 * 24 * time.Hour

// Point sums up the runs that ended in one step of a series.
type Point struct {
	Start     time.Time `json:"start"`
	Runs      int64     `json:"runs"`
	Succeeded int64     `json:"succeeded"`
	// MeanMs is of the successful runs.
	MeanMs int64 `json:"meanMs"`
}

// Series returns count points, the last of which holds the present hour, of one template or with no id of all.
func (s *Store) Series(ctx context.Context, endUser, templateID string, hoursEach, count int) ([]Point, error) {
	const maxHours = int(MaxSeriesSpan / time.Hour)
	if hoursEach < 1 || count < 1 || hoursEach > maxHours/count {
		return nil, fault.New(fault.InvalidInput, "A series must cover from 1 to %d hours.", maxHours)
	}
	step := time.Duration(hoursEach) * time.Hour
	first := time.Now().UTC().Truncate(time.Hour).Add(time.Hour - step*time.Duration(count))
	points := make([]Point, count)
	for i := range points {
		points[i].Start = first.Add(step * time.Duration(i))
	}
	db, err := s.counted(ctx)
	if db == nil {
		return points, err
	}
	_, err = database.All(ctx, db, func(rows *sql.Rows) (none struct{}, err error) {
		var index int
		var sum hourTally
		if err = rows.Scan(&index, &sum.runs, &sum.succeeded, &sum.totalMs); err == nil && index < count {
			points[index].Runs, points[index].Succeeded, points[index].MeanMs = sum.runs, sum.succeeded, sum.totalMs/max(sum.succeeded, 1)
		}
		return none, err
	}, "SELECT (hour_start - $3) / $4, CAST(SUM(runs) AS BIGINT), CAST(SUM(succeeded) AS BIGINT), CAST(SUM(total_ms) AS BIGINT) FROM run_hours "+
		"WHERE end_user = $1 AND hour_start >= $3 AND $2 IN ('', template_id) GROUP BY 1", endUser, storable(templateID, maxName), first.UnixMilli(),
		step.Milliseconds())
	return points, err
}
