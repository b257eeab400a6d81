package queue

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"strconv"
	"time"

	"apimemcp/internal/jobs/database"
	"apimemcp/runtime/batch"
)

// load is how many of a host's tasks have left the line.
type load struct {
	active int64
	// unstarted counts those that are ready for their first attempt.
	unstarted int64
}

// admit counts a task in, if there is room. Under a rate only the next few are let out, since each
// takes up a place in a worker while it waits for its moment.
func (l *load) admit(t *Task) bool {
	if l.active >= t.limit || l.unstarted*t.interval >= fetchInterval.Microseconds() {
		return false
	}
	l.active++
	l.unstarted++
	return true
}

func hostsOf(tasks []*Task) []string {
	hosts := map[string]bool{}
	for _, task := range tasks {
		hosts[task.host] = true
	}
	return slices.Collect(maps.Keys(hosts))
}

// byHost runs a query whose list is the hosts, and has scan fill in each one's entry.
func byHost[T any](ctx context.Context, tx *Tx, hosts []string, query func(list string) string, fields func(*T) []any) (map[string]*T, error) {
	found := map[string]*T{}
	for _, host := range hosts {
		found[host] = new(T)
	}
	return found, inLists(hosts, func(list string, names []any) error {
		_, err := database.All(ctx, tx, func(rows *sql.Rows) (host string, err error) {
			entry := new(T)
			err = rows.Scan(append([]any{&host}, fields(entry)...)...)
			found[host] = entry
			return host, err
		}, query(list), names...)
		return err
	})
}

func (tx *Tx) loads(ctx context.Context, hosts []string) (map[string]*load, error) {
	return byHost(ctx, tx, hosts, func(list string) string {
		return "SELECT host, COUNT(*), COUNT(*) FILTER (WHERE attempts = 0) FROM queue_tasks WHERE state IN ('ready', 'running') AND host IN " + list +
			" AND result IS NULL GROUP BY host"
	}, func(l *load) []any { return []any{&l.active, &l.unstarted} })
}

// dispatch lets the next tasks out of line wherever room was made.
func (tx *Tx) dispatch(ctx context.Context) error {
	loads, err := tx.loads(ctx, slices.Collect(maps.Keys(tx.freed)))
	if err != nil {
		return err
	}
	var admitted []*Task
	for host, load := range loads {
		next, err := tx.nextInLine(ctx, host, load)
		if err != nil {
			return err
		}
		admitted = append(admitted, next...)
	}
	if err := tx.execFor(ctx, admitted, "UPDATE queue_tasks SET state = 'ready' WHERE id IN %s"); err != nil {
		return err
	}
	tx.ready = append(tx.ready, admitted...)
	return tx.handOver(ctx)
}

func (tx *Tx) nextInLine(ctx context.Context, host string, load *load) (admitted []*Task, err error) {
	for after, count := int64(0), 8; ; count *= 2 {
		line, err := database.All(ctx, tx, func(rows *sql.Rows) (*Task, error) {
			t := &Task{}
			return t, rows.Scan(&t.ID, &t.turn, &t.Batch, &t.limit, &t.interval)
		}, "SELECT id, turn, batch, host_limit, host_interval FROM queue_tasks WHERE state = 'waiting' AND host = $1 AND turn > $2 ORDER BY turn LIMIT "+
			strconv.Itoa(count), host, after)
		for _, task := range line {
			if !load.admit(task) {
				return admitted, nil
			}
			admitted, after = append(admitted, task), task.turn
		}
		if len(line) < count {
			return admitted, err
		}
	}
}

// pace is when a host may next be called.
type pace struct {
	nextStart, pausedUntil int64
	changed                bool
}

// bookAhead is how long before its moment a task is given it, so that a high rate does not take a
// transaction for each start.
const bookAhead = 20 * time.Millisecond

// book gives a task the host's next start, or else says how long to wait before asking again.
func (p *pace) book(t *Task, now int64) (wait time.Duration, booked bool, err error) {
	// A notice does not call the host.
	if t.result != nil {
		p = &pace{}
	}
	if micros(p.pausedUntil-now) > batch.MaxWait {
		return 0, false, batch.SentAway(t.host)
	}
	start := max(now, p.nextStart, p.pausedUntil, t.notBefore)
	if wait = micros(start - now); wait > bookAhead {
		return wait - bookAhead/2, false, nil
	}
	if t.interval > 0 {
		p.nextStart, p.changed = start+t.interval, true
	}
	return wait, true, nil
}

func (p *pace) pause(duration time.Duration, now int64) {
	if duration > 0 {
		p.pausedUntil, p.changed = max(p.pausedUntil, now+min(duration, batch.MaxPause).Microseconds()), true
	}
}

func micros(count int64) time.Duration { return time.Duration(count) * time.Microsecond }

func (tx *Tx) paces(ctx context.Context, hosts []string) (map[string]*pace, error) {
	return byHost(ctx, tx, hosts, func(list string) string {
		return "SELECT host, next_start, paused_until FROM queue_hosts WHERE host IN " + list
	}, func(p *pace) []any { return []any{&p.nextStart, &p.pausedUntil} })
}

func (tx *Tx) savePaces(ctx context.Context, paces map[string]*pace) error {
	var values []any
	for host, p := range paces {
		if p.changed {
			values = append(values, host, p.nextStart, p.pausedUntil)
		}
	}
	return tx.execRows(ctx, `INSERT INTO queue_hosts VALUES %s
		ON CONFLICT (host) DO UPDATE SET next_start = excluded.next_start, paused_until = excluded.paused_until`, 3, values)
}
