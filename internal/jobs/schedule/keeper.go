package schedule

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"apimemcp/internal/jobs/database"
	"apimemcp/internal/jobs/notify"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// Limits on what one caller may schedule.
const (
	MaxSchedules = 1000
	MaxSpecBytes = 64 << 10
)

// Host is what schedules need of the rest of the program.
type Host interface {
	IsSecretInput(spec Spec, name string) bool
	// Pack makes a run from the workspace, or says why it could not start.
	Pack(ctx context.Context, owner Owner, spec Spec) (Packed, error)
	// Start queues a run in one transaction with claim. Its result is to reach Keeper.Ended.
	Start(ctx context.Context, jobID string, packed []byte, claim func(tx *sql.Tx, runID string) error) error
	// Record puts a run that could not start into the history.
	Record(ctx context.Context, owner Owner, jobID string, result *engine.Result)
	Send(ctx context.Context, webhook, message string) error
}

// Keeper holds a workspace's schedules. Any number of processes may each have one.
//
// The database has them all, with their state. On SQLite those of the workspace's owner follow jobs.json.
type Keeper struct {
	Host      Host
	Workspace *workspace.Workspace
	Database  *database.Source
	Sealer    *database.Sealer
	Log       *slog.Logger
	Now       func() time.Time
	// Tick is how often Now is asked.
	Tick time.Duration

	following sync.Mutex
	// followed is the stamp of jobs.json when the database last agreed with it.
	followed   string
	deliveries sync.WaitGroup
}

// isShared is set on PostgreSQL, whose workers may have no workspace.
func (k *Keeper) isShared() bool { return k.Database.URL != "" }

func (k *Keeper) usesFile(endUser string) bool { return endUser == "" && !k.isShared() }

// Add stores a schedule, unless it could never run.
func (k *Keeper) Add(ctx context.Context, owner Owner, spec Spec) (Status, error) {
	now, endUser := k.Now(), owner.EndUser
	r := k.newRow(Job{ID: uuid.NewString(), Spec: spec, CreatedAt: template.Timestamp(now), Remote: owner.Remote}, endUser)
	if err := cmp.Or(spec.check(), r.plan(now)); err != nil {
		return Status{}, err
	}
	packed, err := k.Host.Pack(ctx, owner, spec)
	if err != nil {
		return Status{}, err
	}
	if r.job, err = k.conceal(r.job); err != nil {
		return Status{}, err
	}
	if k.usesFile(endUser) {
		status := r.status()
		err := k.editFile(ctx, func(entries []entry) ([]entry, error) {
			return append(entries, newEntry(r.job)), checkRoom(len(entries))
		})
		// A caller who was told of a failure would add the schedule a second time.
		if errors.Is(err, errPending) {
			status.Problem, err = err.Error(), nil
		}
		return status, err
	}
	db, err := k.Database.Open(ctx)
	if err != nil {
		return Status{}, err
	}
	var count int
	if err := db.QueryRowContext(ctx, "SELECT COUNT(*) FROM schedules WHERE end_user = $1", endUser).Scan(&count); err != nil {
		return Status{}, err
	}
	if err := checkRoom(count); err != nil {
		return Status{}, err
	}
	if !k.isShared() {
		packed = Packed{}
	}
	r.TemplateID = packed.TemplateID
	return r.status(), r.insert(ctx, db, packed.Data)
}

func (k *Keeper) newRow(job Job, endUser string) *row {
	// Workers need not agree on what local time is.
	if k.isShared() {
		job.Timezone = cmp.Or(job.Timezone, "UTC")
	}
	return &row{job: job, endUser: endUser}
}

func checkRoom(count int) error {
	if count >= MaxSchedules {
		return fault.New(fault.TooLarge, "There are %d schedules, which is the limit. Cancel one first.", count)
	}
	return nil
}

func (s Spec) check() error {
	if text, _ := template.JSON(s, ""); len(text) > MaxSpecBytes {
		return fault.New(fault.TooLarge, "A schedule, with its input, may be %d KB at most.", MaxSpecBytes>>10)
	}
	if s.NotifyURL != "" {
		if _, err := notify.Parse(s.NotifyURL); err != nil {
			return err
		}
	}
	return s.checkWhole()
}

// List returns a caller's schedules, oldest first. If jobs.json cannot be read, they are those
// that it last had, and problem says why.
func (k *Keeper) List(ctx context.Context, endUser string) (all []Status, problem string, err error) {
	if endUser == "" {
		if err := k.follow(ctx); err != nil {
			problem = err.Error()
		}
	}
	if all = []Status{}; !k.Database.Exists() {
		return all, problem, nil
	}
	db, err := k.Database.Open(ctx)
	if err != nil {
		return nil, "", err
	}
	rows, err := selectRows(ctx, db, "end_user = $1", endUser)
	for _, r := range rows {
		if r.RemovedAt == 0 {
			all = append(all, r.status())
		}
	}
	slices.SortFunc(all, func(a, b Status) int { return cmp.Or(cmp.Compare(a.CreatedAt, b.CreatedAt), cmp.Compare(a.ID, b.ID)) })
	return all, problem, err
}

// Cancel deletes a caller's schedule, with its baseline and notices. A run that has started goes on.
func (k *Keeper) Cancel(ctx context.Context, endUser, id string) error {
	unknown := fault.New(fault.InvalidInput, "There is no schedule with jobId %.100q. List the schedules to see their ids.", id)
	if k.usesFile(endUser) {
		err := k.editFile(ctx, func(entries []entry) ([]entry, error) {
			at := slices.IndexFunc(entries, func(e entry) bool { return e.job.ID == id })
			if at < 0 {
				return nil, unknown
			}
			return slices.Delete(entries, at, at+1), nil
		})
		if err != nil {
			return err
		}
	}
	db, err := k.Database.Open(ctx)
	if err != nil {
		return err
	}
	found, err := database.Changed(db.ExecContext(ctx, "DELETE FROM schedules WHERE id = $1 AND end_user = $2", id, endUser))
	if err == nil && !found {
		return unknown
	}
	return err
}

// CancelAllOf is Cancel for every caller's schedules that name a template. It returns their ids.
func (k *Keeper) CancelAllOf(ctx context.Context, templateID string) (ids []string, err error) {
	if err := k.follow(ctx); err != nil || !k.Database.Exists() {
		return nil, err
	}
	db, err := k.Database.Open(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := selectRows(ctx, db, "TRUE ORDER BY id")
	for _, r := range rows {
		if r.job.TemplateID == templateID && r.RemovedAt == 0 {
			err = cmp.Or(err, k.Cancel(ctx, r.endUser, r.job.ID))
			ids = append(ids, r.job.ID)
		}
	}
	return ids, err
}
