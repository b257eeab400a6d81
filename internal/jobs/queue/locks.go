package queue

import (
	"context"
	"database/sql"
	"time"

	"apimemcp/internal/jobs/database"
)

// On PostgreSQL a host's tasks and pace change only under the host's advisory lock, which ends with the transaction.
// On SQLite a transaction is alone anyway.
const (
	// hostKey has a few thousand values, since all locks must fit in PostgreSQL's shared memory. Hosts with one key take turns.
	hostKey = "hashtext(host) & 4095"
	// The first number of each lock keeps it apart from other programs': "apih" and "apip" in ASCII.
	hostLocks = "1634757992"
	partsLock = "1634758000, 0"
	// afterLock gives the time. Without the timeout, a machine that vanished would keep its locks.
	afterLock = "(extract(epoch FROM clock_timestamp()) * 1e6)::bigint, set_config('idle_in_transaction_session_timeout', '10s', true)"
)

// lock runs a query whose rows are a task's id, whether its lock was busy, and afterLock. It sets the transaction's time.
func (tx *Tx) lock(ctx context.Context, query string, args ...any) (busy map[string]bool, err error) {
	if !tx.queue.db.IsPostgres() {
		tx.now = time.Now().UnixMicro()
		return nil, nil
	}
	busy = map[string]bool{}
	_, err = database.All(ctx, tx, func(rows *sql.Rows) (id string, err error) {
		var isBusy bool
		err = rows.Scan(&id, &isBusy, &tx.now, new(string))
		busy[id] = isBusy
		return id, err
	}, query, args...)
	return busy, err
}

// lockHosts waits for the hosts that a query selects by a list. All wait in one order, so a transaction may call it only once.
func (tx *Tx) lockHosts(ctx context.Context, hosts string, list []string) error {
	_, err := tx.lock(ctx, "SELECT '', pg_advisory_xact_lock("+hostLocks+", key) IS NULL, "+afterLock+
		" FROM (SELECT DISTINCT "+hostKey+" AS key FROM ("+hosts+") hosts) keys ORDER BY key", list)
	return err
}

// lockTasks waits for the hosts of these tasks, and then reads those that are left.
func (tx *Tx) lockTasks(ctx context.Context, ids []string) ([]*Task, error) {
	if err := tx.lockHosts(ctx, "SELECT host FROM queue_tasks WHERE id = ANY($1)", ids); err != nil {
		return nil, err
	}
	return tx.tasks(ctx, ids)
}

// tryLockTasks waits only for the host of the first task, and names the tasks whose hosts others hold.
// A worker so never waits with a lock in hand, and a busy host cannot hold up a chain of others.
func (tx *Tx) tryLockTasks(ctx context.Context, ids []string) (busy map[string]bool, err error) {
	const key = "(" + hostLocks + ", " + hostKey + ")"
	return tx.lock(ctx, "SELECT id, CASE WHEN place = 1 THEN pg_advisory_xact_lock"+key+" IS NULL ELSE NOT pg_try_advisory_xact_lock"+key+" END, "+afterLock+
		" FROM unnest($1::text[]) WITH ORDINALITY asked (id, place) JOIN queue_tasks USING (id) ORDER BY place", ids)
}

// keepParts is shared by all who add tasks. It keeps tidy from deleting a part whose task it cannot see yet.
func (tx *Tx) keepParts(ctx context.Context) error {
	_, err := tx.lock(ctx, "SELECT '', pg_advisory_xact_lock_shared("+partsLock+") IS NULL, "+afterLock)
	return err
}

func (tx *Tx) lockParts(ctx context.Context) error {
	_, err := tx.lock(ctx, "SELECT '', pg_advisory_xact_lock("+partsLock+") IS NULL, "+afterLock)
	return err
}
