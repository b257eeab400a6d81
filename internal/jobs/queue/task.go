package queue

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"apimemcp/internal/jobs/database"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/engine"
)

// Job is everything that a worker needs for a run. It can be stored as JSON, and holds no secret in clear.
type Job struct {
	// Template and Shared are stored once, however many jobs have the same.
	Template, Shared []byte
	Host             string
	Limits           Limits
	Spec
	Own []byte
}

// Spec is what the queue itself must know of a job.
type Spec struct {
	TemplateID string
	// URL is redacted.
	URL      string
	EndUser  string `json:",omitempty"`
	MayWrite bool   `json:",omitempty"`
	// Attempts is how often a read is tried while the site is unavailable.
	Attempts int
}

// Limits are what a job asks all workers together to spare its host. Zero lifts either.
type Limits struct {
	Concurrency int
	// Rate is in starts a second.
	Rate float64
}

// Task is a job in the queue.
type Task struct {
	// ID is the run's.
	ID string
	details
	Own []byte

	Batch, host      string
	state            state
	turn             int64
	limit, interval  int64
	template, shared string
	// attempts counts the starts, and losses those of them that their worker did not finish.
	attempts, losses int
	notBefore        int64
	worker, claim    string
	cancelled        bool
	// result is set once the run has ended, and only its tag is left to tell.
	result []byte
}

// Limits are those of its job.
func (t *Task) Limits() Limits {
	limits := Limits{Concurrency: int(t.limit)}
	if t.interval > 0 {
		limits.Rate = float64(time.Second.Microseconds()) / float64(t.interval)
	}
	return limits
}

// details is the spec column.
type details struct {
	Spec
	Tag   string `json:",omitempty"`
	Place int    `json:",omitempty"`
	Label []byte `json:",omitempty"`
}

type state string

const (
	waiting state = "waiting"
	ready   state = "ready"
	running state = "running"
)

// A task's turn is the time at which it was added. behindSingleRuns is added to that of a batch's items.
const behindSingleRuns = 1 << 60

// IsRepeat reports whether the run was started before.
func (t *Task) IsRepeat() bool { return t.attempts > 1 }

func (t *Task) failure(err error) ending {
	result := engine.Failure(t.TemplateID, t.URL, err)
	result.Meta.RunID = t.ID
	return ending{task: t, result: result}
}

// Add queues a run. If tag is not empty, a worker's OnEnd is given it when the run has ended.
// A transaction may add only one.
func (tx *Tx) Add(ctx context.Context, runID string, job Job, tag string) error {
	if err := tx.checkRoom(ctx, 1); err != nil {
		return err
	}
	known := parts{}
	task := known.newTask(runID, job)
	task.Tag = tag
	return tx.insert(ctx, []*Task{task}, known)
}

// parts maps each body to its hash.
type parts map[string]string

func (p parts) hash(body []byte) string {
	hash, known := p[string(body)]
	if !known {
		sum := sha256.Sum256(body)
		hash = hex.EncodeToString(sum[:])
		p[string(body)] = hash
	}
	return hash
}

func (p parts) newTask(runID string, job Job) *Task {
	// A URL that does not parse has no host to spare.
	if job.Host == "" {
		job.Limits = Limits{}
	}
	return &Task{
		ID: runID, details: details{Spec: job.Spec}, Own: job.Own, host: job.Host, template: p.hash(job.Template), shared: p.hash(job.Shared),
		limit: int64(cmp.Or(job.Limits.Concurrency, batch.MaxConcurrency)), interval: batch.Interval(job.Limits.Rate).Microseconds(),
	}
}

// storeParts goes in order, since it waits for a transaction that is storing the same new part.
func (tx *Tx) storeParts(ctx context.Context, used parts) error {
	err := tx.keepParts(ctx)
	for _, body := range slices.Sorted(maps.Keys(used)) {
		if err == nil {
			err = tx.exec(ctx, "INSERT INTO queue_parts VALUES ($1, $2) ON CONFLICT DO NOTHING", used[body], []byte(body))
		}
	}
	return err
}

func (tx *Tx) insert(ctx context.Context, tasks []*Task, used parts) error {
	if err := tx.storeParts(ctx, used); err != nil {
		return err
	}
	hosts := hostsOf(tasks)
	if err := tx.lockHosts(ctx, "SELECT unnest($1::text[]) AS host", hosts); err != nil {
		return err
	}
	loads, err := tx.loads(ctx, hosts)
	if err != nil {
		return err
	}
	var values []any
	for i, t := range tasks {
		if t.state, t.turn = waiting, tx.now+int64(i); t.Batch != "" {
			t.turn += behindSingleRuns
		}
		if loads[t.host].admit(t) {
			t.state, tx.ready = ready, append(tx.ready, t)
		}
		spec, err := json.Marshal(t.details)
		if err != nil {
			return err
		}
		values = append(values, t.ID, string(t.state), t.host, t.turn, t.Batch, t.limit, t.interval, t.template, t.shared, spec, t.Own)
	}
	return tx.execRows(ctx, "INSERT INTO queue_tasks (id, state, host, turn, batch, host_limit, host_interval, template, shared, spec, own) VALUES %s", 11, values)
}

// tasks reads those of the ids that are still in the queue.
func (tx *Tx) tasks(ctx context.Context, ids []string) (found []*Task, err error) {
	err = inLists(ids, func(list string, ids []any) error {
		some, err := database.All(ctx, tx, scanTask, `SELECT id, state, host, turn, batch, host_limit, host_interval, template, shared, spec, own,
			attempts, losses, not_before, worker, claim, cancelled, result FROM queue_tasks WHERE id IN `+list, ids...)
		found = append(found, some...)
		return err
	})
	return found, err
}

func scanTask(rows *sql.Rows) (*Task, error) {
	t := &Task{}
	var spec []byte
	err := rows.Scan(&t.ID, &t.state, &t.host, &t.turn, &t.Batch, &t.limit, &t.interval, &t.template, &t.shared, &spec, &t.Own,
		&t.attempts, &t.losses, &t.notBefore, &t.worker, &t.claim, &t.cancelled, &t.result)
	if err != nil {
		return nil, err
	}
	return t, json.Unmarshal(spec, &t.details)
}
