package queue

import (
	"context"
	"database/sql"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
)

// wake has this process's worker look for jobs now. Other processes find them within fetchInterval.
func (q *Queue) wake() {
	select {
	case q.wakeups <- struct{}{}:
	default:
	}
}

// wakeupDriver replaces River's notifications with wake. PostgreSQL's pass through no pooler in transaction mode, make
// commits take turns, and send every worker after each job. On SQLite River would read a table twenty times a second.
type wakeupDriver struct {
	riverdriver.Driver[*sql.Tx]
	wakeups wakeupListener
}

func (wakeupDriver) SupportsListener() bool     { return true }
func (wakeupDriver) SupportsListenNotify() bool { return false }

func (d wakeupDriver) GetListener(*riverdriver.GetListenenerParams) riverdriver.Listener {
	return d.wakeups
}

type wakeupListener chan struct{}

func (l wakeupListener) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	select {
	case <-l:
		return &riverdriver.Notification{Topic: "river_insert", Payload: `{"queue":"` + river.QueueDefault + `"}`}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (wakeupListener) Connect(context.Context) error          { return nil }
func (wakeupListener) Close(context.Context) error            { return nil }
func (wakeupListener) Ping(context.Context) error             { return nil }
func (wakeupListener) Listen(context.Context, string) error   { return nil }
func (wakeupListener) Unlisten(context.Context, string) error { return nil }
func (wakeupListener) Schema() string                         { return "" }
func (wakeupListener) SetAfterConnectExec(string)             {}
