package schedule

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"apimemcp/internal/jobs/database"
	"apimemcp/runtime/template"
)

const never = math.MaxInt64

// row is a schedule in the database.
type row struct {
	job     Job
	endUser string
	version int64
	state
}

// state is what firing a schedule has left behind. Times are Unix milliseconds.
type state struct {
	// NextAt is zero while the schedule cannot fire.
	NextAt  int64  `json:"nextAt,omitempty"`
	Problem string `json:"problem,omitempty"`
	// RemovedAt is set once jobs.json lacks the entry, which may yet come back with a branch or an undo.
	RemovedAt int64 `json:"removedAt,omitempty"`
	// TemplateID is that of the packed run.
	TemplateID string `json:"templateId,omitempty"`

	Running        string `json:"running,omitempty"`
	RunningSubject string `json:"runningSubject,omitempty"`
	// BaselineSubject is empty while there is no baseline.
	BaselineSubject string `json:"baselineSubject,omitempty"`
	BaselineSealed  bool   `json:"baselineSealed,omitempty"`
	// Broken is set from one failure until the next success.
	Broken     bool     `json:"broken,omitempty"`
	LastRun    *LastRun `json:"lastRun,omitempty"`
	LastChange *Change  `json:"lastChange,omitempty"`

	Outbox outbox `json:"outbox,omitzero"`
}

// subject stands for what a schedule looks at. Data is compared only with data of the same subject.
func (s Spec) subject() string {
	s.Cron, s.Timezone, s.NotifyURL, s.HostRate = "", "", "", nil
	s.Input, _ = json.Marshal(template.Decoded(s.Input))
	text, _ := json.Marshal(s)
	return fmt.Sprintf("%x", sha256.Sum256(text))[:16]
}

func (r *row) owner() Owner { return Owner{r.endUser, r.job.Remote} }

// plan sets the first firing after now.
func (r *row) plan(now time.Time) error {
	r.NextAt, r.Problem = 0, ""
	times, err := parseTimetable(r.job.Cron, r.job.Timezone, now)
	if err != nil {
		r.Problem = err.Error()
		return err
	}
	r.NextAt = times.next(now).UnixMilli()
	return nil
}

// firesAt is never while a run lasts, so runs do not overlap and those missed come to one.
func (r *row) firesAt() int64 {
	if r.NextAt == 0 || r.Running != "" {
		return never
	}
	return r.NextAt
}

func (r *row) wakeAt() int64 {
	if r.RemovedAt != 0 {
		return never
	}
	return min(r.firesAt(), r.Outbox.dueAt())
}

func (r *row) status() Status {
	status := Status{Job: r.job, Running: r.Running, LastRun: r.LastRun, LastChange: r.LastChange, PendingNotices: len(r.Outbox.Notices), Problem: r.Problem}
	if status.Sealed, status.Remote = nil, false; r.NextAt != 0 {
		status.NextRun = template.Timestamp(time.UnixMilli(r.NextAt))
	}
	if status.Problem == "" && r.Outbox.Error != "" {
		status.Problem = "The webhook takes no notices, so they wait. " + r.Outbox.Error
	}
	return status
}

func selectRows(ctx context.Context, q database.Querier, where string, args ...any) ([]*row, error) {
	return database.All(ctx, q, func(rows *sql.Rows) (*row, error) {
		var r row
		var job, state []byte
		if err := rows.Scan(&r.endUser, &r.version, &job, &state); err != nil {
			return nil, err
		}
		return &r, errors.Join(json.Unmarshal(job, &r.job), json.Unmarshal(state, &r.state))
	}, "SELECT end_user, version, job, state FROM schedules WHERE "+where, args...)
}

func (r *row) texts() (job, state string) {
	jobText, _ := template.JSON(r.job, "")
	stateText, _ := template.JSON(r.state, "")
	return string(jobText), string(stateText)
}

func (r *row) insert(ctx context.Context, q database.Querier, packed []byte) error {
	job, state := r.texts()
	_, err := q.ExecContext(ctx, "INSERT INTO schedules (id, end_user, version, wake_at, job, state, packed) VALUES ($1, $2, 0, $3, $4, $5, $6)",
		r.job.ID, r.endUser, r.wakeAt(), job, state, packed)
	return err
}

// errOvertaken says that another process changed the row since it was read.
var errOvertaken = errors.New("the schedule was changed meanwhile")

func (r *row) save(ctx context.Context, q database.Querier) error {
	job, state := r.texts()
	saved, err := database.Changed(q.ExecContext(ctx,
		"UPDATE schedules SET version = version + 1, wake_at = $3, job = $4, state = $5 WHERE id = $1 AND version = $2",
		r.job.ID, r.version, r.wakeAt(), job, state))
	if err == nil && !saved {
		return errOvertaken
	}
	r.version++
	return err
}

// revise locks a row for a change, and saves it. It does nothing if the schedule is gone.
func revise(ctx context.Context, db *database.DB, id string, change func(*sql.Tx, *row) error) error {
	return db.Transact(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, "UPDATE schedules SET version = version WHERE id = $1", id); err != nil {
			return err
		}
		found, err := selectRows(ctx, tx, "id = $1", id)
		if len(found) == 0 {
			return err
		}
		if err := change(tx, found[0]); err != nil {
			return err
		}
		return found[0].save(ctx, tx)
	})
}
