package schedule

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/sjson"

	"apimemcp/internal/jobs/database"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/template"
)

// FilePath is where a workspace lists its owner's schedules.
const FilePath = "templates/jobs.json"

// removedFor is how long the baseline outlives an entry that was taken out by hand.
const removedFor = 7 * 24 * time.Hour

// entry is a job in jobs.json. It keeps its text, and so the fields that we do not know.
type entry struct {
	job  Job
	text []byte
}

func newEntry(job Job) entry {
	text, _ := template.JSON(job, "")
	return entry{job, text}
}

func (e entry) MarshalJSON() ([]byte, error) { return e.text, nil }

func (e *entry) UnmarshalJSON(text []byte) error {
	if text[0] != '{' {
		return errors.New("each schedule must be an object")
	}
	// Compact, so that a change of layout is no change of input.
	e.text, _ = template.JSON(json.RawMessage(text), "")
	return json.Unmarshal(e.text, &e.job)
}

// become rewrites the fields that tidy may change.
func (e *entry) become(job Job) {
	for _, field := range []struct {
		name     string
		old, now any
	}{
		{"jobId", e.job.ID, job.ID}, {"createdAt", e.job.CreatedAt, job.CreatedAt}, {"targetUrl", e.job.TargetURL, job.TargetURL},
		{"input", e.job.Input, job.Input}, {"notifyUrl", e.job.NotifyURL, job.NotifyURL}, {"sealed", e.job.Sealed, job.Sealed},
	} {
		if !reflect.DeepEqual(field.old, field.now) {
			value, _ := template.JSON(field.now, "")
			e.text, _ = sjson.SetRawBytes(e.text, field.name, value)
		}
	}
	e.job = job
}

// tidy gives an entry that was typed or copied an id of its own, and seals its secrets.
func (k *Keeper) tidy(entries []entry) error {
	taken := map[string]bool{}
	for i := range entries {
		job, err := k.conceal(entries[i].job)
		if err != nil {
			return fmt.Errorf("the secrets in %s cannot be sealed: %w", k.file(), err)
		}
		if job.ID == "" || taken[job.ID] {
			job.ID, job.CreatedAt = uuid.NewString(), template.Timestamp(k.Now())
		}
		taken[job.ID] = true
		entries[i].become(job)
	}
	return nil
}

func (k *Keeper) file() string {
	return k.Workspace.Path(FilePath)
}

func (k *Keeper) readFile() (entries []entry, err error) {
	if err := k.Workspace.ReadJSON(FilePath, &entries); err != nil {
		return nil, fmt.Errorf("%w; correct the file, which was left as it is", err)
	}
	return entries, nil
}

// follow brings the database in line with jobs.json, if that has changed.
func (k *Keeper) follow(ctx context.Context) error {
	k.following.Lock()
	defer k.following.Unlock()
	stamp := "absent"
	switch info, err := os.Stat(k.file()); {
	case err == nil:
		stamp = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
		// Some file systems count whole seconds, so a second edit may yet get the same time.
		if time.Since(info.ModTime()).Abs() < 2*time.Second {
			k.followed = ""
			return k.editFile(ctx, unchanged)
		}
	case !errors.Is(err, fs.ErrNotExist):
		return err
	case k.isShared() || !k.Database.Exists():
		return nil
	}
	if stamp == k.followed {
		return nil
	}
	err := k.editFile(ctx, unchanged)
	if err == nil {
		k.followed = stamp
	}
	return err
}

func unchanged(entries []entry) ([]entry, error) { return entries, nil }

// errPending marks a failure after which the change holds all the same, so that it must not be made again.
var errPending = errors.New(FilePath + " was changed, and applies once the database can be written")

// editFile changes jobs.json, and then the database to match.
func (k *Keeper) editFile(ctx context.Context, edit func([]entry) ([]entry, error)) error {
	db, err := k.Database.Open(ctx)
	if err != nil {
		return err
	}
	changed := false
	err = k.Workspace.Update(func(tx *workspace.Tx) error {
		entries, err := k.readFile()
		if err != nil {
			return err
		}
		before, _ := json.Marshal(entries)
		if err := k.tidy(entries); err != nil {
			return err
		}
		if entries, err = edit(entries); err != nil {
			return err
		}
		if after, _ := json.Marshal(entries); string(after) == string(before) {
			return nil
		}
		changed = true
		return tx.WriteJSON(FilePath, entries)
	})
	if err != nil {
		return err
	}
	if k.isShared() {
		return k.importFile(ctx, db)
	}
	if err = db.Transact(ctx, func(tx *sql.Tx) error { return k.mirrorFile(ctx, tx) }); err != nil && changed {
		return fmt.Errorf("%w: %w", errPending, err)
	}
	return err
}

// mirrorFile reads the file within the transaction, so that an older reading never replaces a newer one.
func (k *Keeper) mirrorFile(ctx context.Context, tx *sql.Tx) error {
	entries, err := k.readFile()
	if err != nil {
		return err
	}
	rows, err := selectRows(ctx, tx, "end_user = ''")
	if err != nil {
		return err
	}
	now, unlisted := k.Now(), map[string]*row{}
	for _, r := range rows {
		unlisted[r.job.ID] = r
	}
	for _, e := range entries {
		r, known := unlisted[e.job.ID]
		delete(unlisted, e.job.ID)
		if !known {
			r = k.newRow(e.job, "")
		} else if r.RemovedAt == 0 && reflect.DeepEqual(r.job, e.job) {
			continue
		}
		retimed := !known || r.RemovedAt != 0 || r.job.Cron != e.job.Cron || r.job.Timezone != e.job.Timezone
		if r.job, r.RemovedAt = e.job, 0; retimed {
			// The row keeps the reason, and the other schedules go on.
			_ = r.plan(now)
		}
		if known {
			err = r.save(ctx, tx)
		} else {
			err = r.insert(ctx, tx, nil)
		}
		if err != nil {
			return err
		}
	}
	for id, r := range unlisted {
		if r.RemovedAt == 0 {
			r.RemovedAt = now.UnixMilli()
			err = r.save(ctx, tx)
		} else if now.Sub(time.UnixMilli(r.RemovedAt)) > removedFor {
			_, err = tx.ExecContext(ctx, "DELETE FROM schedules WHERE id = $1", id)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// importFile gives PostgreSQL the entries that it has never seen. Following edits there would
// set the copies of the file on several machines against each other.
func (k *Keeper) importFile(ctx context.Context, db *database.DB) error {
	entries, err := k.readFile()
	if err != nil {
		return err
	}
	for _, e := range entries {
		r := k.newRow(e.job, "")
		// What is wrong with an entry shows in the list, or fails its runs.
		_ = r.plan(k.Now())
		packed, _ := k.pack(ctx, r)
		r.TemplateID = packed.TemplateID
		err := db.Transact(ctx, func(tx *sql.Tx) error {
			isNew, err := database.Changed(tx.ExecContext(ctx, "INSERT INTO imported_schedules VALUES ($1) ON CONFLICT DO NOTHING", e.job.ID))
			if !isNew {
				return err
			}
			return r.insert(ctx, tx, packed.Data)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
