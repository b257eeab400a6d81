package schedule

import (
	"context"
	"database/sql"
	"time"

	"apimemcp/internal/jobs/database"
)

const (
	maxNotices = 50
	// deliveryLease outlasts an attempt. If its process dies, another tries after that.
	deliveryLease = time.Minute
	firstPause    = 5 * time.Second
	longestPause  = 15 * time.Minute
)

// outbox holds a schedule's notices, in order, until the webhook has taken them.
type outbox struct {
	Notices []pending `json:"notices,omitempty"`
	// Sent counts those that have left, and so names the first that has not.
	Sent     int    `json:"sent,omitempty"`
	NextTry  int64  `json:"nextTry,omitempty"`
	Failures int    `json:"failures,omitempty"`
	Error    string `json:"error,omitempty"`
}

// pending has one of its fields.
type pending struct {
	Text   string `json:"text,omitempty"`
	Sealed []byte `json:"sealed,omitempty"`
}

func (o *outbox) isFull() bool { return len(o.Notices) >= maxNotices }

func (o *outbox) dueAt() int64 {
	if len(o.Notices) == 0 {
		return never
	}
	return o.NextTry
}

func (k *Keeper) post(r *row, text string, private bool) (err error) {
	if r.job.NotifyURL == "" {
		return nil
	}
	letter := pending{Text: text}
	if private {
		letter.Text = ""
		letter.Sealed, err = k.Sealer.Seal([]byte(text), true)
	}
	r.Outbox.Notices = append(r.Outbox.Notices, letter)
	return err
}

// startDelivery claims the first notice and sends it aside, so that a slow webhook delays no firing.
func (k *Keeper) startDelivery(ctx context.Context, db *database.DB, r *row) error {
	if r.job.NotifyURL == "" {
		r.Outbox = outbox{Sent: r.Outbox.Sent + len(r.Outbox.Notices)}
		return r.save(ctx, db)
	}
	r.Outbox.NextTry = k.Now().Add(deliveryLease).UnixMilli()
	if err := r.save(ctx, db); err != nil {
		return err
	}
	k.deliveries.Go(func() {
		failure := k.send(ctx, r.job, r.Outbox.Notices[0])
		// A notice that has arrived is noted even as the process stops, or it would be sent again.
		noting, cancel := context.WithTimeout(context.WithoutCancel(ctx), firstPause)
		defer cancel()
		err := revise(noting, db, r.job.ID, func(_ *sql.Tx, current *row) error {
			if current.Outbox.Sent == r.Outbox.Sent {
				current.Outbox.settle(failure, k.Now())
			}
			return nil
		})
		if err != nil {
			k.Log.Warn("could not note a delivery, so the notice will be sent again", "schedule", r.job.ID, "error", err)
		}
	})
	return nil
}

func (k *Keeper) send(ctx context.Context, job Job, letter pending) error {
	spec, err := k.reveal(job)
	if err != nil {
		return err
	}
	text := []byte(letter.Text)
	if letter.Sealed != nil {
		if text, err = k.Sealer.Open(letter.Sealed); err != nil {
			return err
		}
	}
	return k.Host.Send(ctx, spec.NotifyURL, string(text))
}

func (o *outbox) settle(failure error, now time.Time) {
	if failure == nil {
		*o = outbox{Notices: o.Notices[1:], Sent: o.Sent + 1}
		return
	}
	o.NextTry = now.Add(min(firstPause<<min(o.Failures, 16), longestPause)).UnixMilli()
	o.Failures++
	o.Error = failure.Error()
}
