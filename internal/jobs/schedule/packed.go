package schedule

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"apimemcp/internal/jobs/database"
)

// Packed is a run in the form that the queue takes. On PostgreSQL a schedule keeps one.
// Without Data, each firing packs its own from the workspace.
type Packed struct {
	TemplateID string
	Data       []byte
}

// Stored is a schedule with its packed run. Its Spec is redacted.
type Stored struct {
	Owner
	Spec Spec
	Packed
}

// Renewal gives a schedule's next packed run. anew packs it from this workspace, and is empty if it cannot.
type Renewal func(s Stored, anew func() Packed) Packed

// Repack renews the packed runs of the schedules that wanted picks, which it sees without their Data.
func (k *Keeper) Repack(ctx context.Context, wanted func(Stored) bool, renew Renewal) error {
	if !k.isShared() {
		return nil
	}
	db, err := k.Database.Open(ctx)
	if err != nil {
		return err
	}
	rows, err := selectRows(ctx, db, "TRUE")
	if err != nil {
		return err
	}
	for _, seen := range rows {
		stored := Stored{seen.owner(), seen.job.Spec, Packed{TemplateID: seen.TemplateID}}
		if !wanted(stored) {
			continue
		}
		if stored.Data, err = seen.packed(ctx, db); err != nil {
			return err
		}
		packed := renew(stored, func() Packed {
			packed, _ := k.pack(ctx, seen)
			return packed
		})
		err := revise(ctx, db, seen.job.ID, func(tx *sql.Tx, r *row) error {
			r.TemplateID = packed.TemplateID
			_, err := tx.ExecContext(ctx, "UPDATE schedules SET packed = $2 WHERE id = $1", r.job.ID, packed.Data)
			return err
		})
		if err != nil {
			return fmt.Errorf("schedule %s: %w", seen.job.ID, err)
		}
	}
	return nil
}

// packed is nil if the row has none, or is gone.
func (r *row) packed(ctx context.Context, q database.Querier) (data []byte, err error) {
	err = q.QueryRowContext(ctx, "SELECT packed FROM schedules WHERE id = $1", r.job.ID).Scan(&data)
	if errors.Is(err, sql.ErrNoRows) || (err == nil && len(data) == 0) {
		return nil, nil
	}
	return data, err
}

func (k *Keeper) pack(ctx context.Context, r *row) (Packed, error) {
	spec, err := k.reveal(r.job)
	if err != nil {
		return Packed{}, err
	}
	return k.Host.Pack(ctx, r.owner(), spec)
}
