package schedule

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

const longestError = 600

// judge compares a result with the baseline, and writes the notice that it calls for.
func (k *Keeper) judge(ctx context.Context, tx *sql.Tx, r *row, result *engine.Result) error {
	meta := result.Meta
	reason := clip(strings.Join(strings.Fields(result.Error), " "), longestError)
	r.LastRun = &LastRun{RunID: meta.RunID, At: meta.Timestamp, Success: result.Success, ErrorCode: result.ErrorCode}
	// An error may quote the page.
	if !result.UsedSecrets {
		r.LastRun.Error = reason
	}
	switch {
	// The baseline waits for the webhook, so the next notice tells all that has changed since.
	case r.Outbox.isFull():
		return nil
	case result.Success:
		return k.judgeData(ctx, tx, r, result)
	// A run that someone stopped says nothing about the template.
	case r.Broken || result.ErrorCode == fault.Cancelled:
		return nil
	}
	r.Broken = true
	return k.post(r, notice(r.job.ID, meta, fmt.Sprintf("A scheduled check is broken (%s).", result.ErrorCode), reason), result.UsedSecrets)
}

func (k *Keeper) judgeData(ctx context.Context, tx *sql.Tx, r *row, result *engine.Result) error {
	meta := result.Meta
	if r.Broken {
		r.Broken = false
		if err := k.post(r, notice(r.job.ID, meta, "A scheduled check has recovered.", "The run succeeded."), false); err != nil {
			return err
		}
	}
	baseline, err := k.baseline(ctx, tx, r)
	if err != nil {
		return err
	}
	if baseline != nil {
		found := differenceOf(baseline, result.Data, meta.Capped)
		if found.count() == 0 {
			return nil
		}
		private := result.UsedSecrets || r.BaselineSealed
		if r.LastChange = (&Change{RunID: meta.RunID, At: meta.Timestamp, Summary: found.summary()}); !private {
			r.LastChange.Difference = found.text()
		}
		if err := k.post(r, notice(r.job.ID, meta, "The data changed: "+found.summary()+".", found.text()), private); err != nil {
			return err
		}
	}
	return k.keepBaseline(ctx, tx, r, result)
}

// baseline is nil if there is nothing to compare the run with.
func (k *Keeper) baseline(ctx context.Context, tx *sql.Tx, r *row) (json.RawMessage, error) {
	if r.BaselineSubject != r.RunningSubject {
		return nil, nil
	}
	var data []byte
	if err := tx.QueryRowContext(ctx, "SELECT baseline FROM schedules WHERE id = $1", r.job.ID).Scan(&data); err != nil {
		return nil, err
	}
	data, err := k.Sealer.Open(data)
	if err != nil {
		k.Log.Warn("a schedule's baseline cannot be opened, so this run replaces it", "schedule", r.job.ID, "error", err)
		return nil, nil
	}
	return data, nil
}

func (k *Keeper) keepBaseline(ctx context.Context, tx *sql.Tx, r *row, result *engine.Result) error {
	r.BaselineSubject, r.BaselineSealed = r.RunningSubject, result.UsedSecrets
	data, err := k.Sealer.Seal(result.Data, r.BaselineSealed)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, "UPDATE schedules SET baseline = $2 WHERE id = $1", r.job.ID, data)
	return err
}
