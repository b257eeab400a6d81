package runs

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"apimemcp/internal/jobs/database"
	"apimemcp/runtime/fault"
)

// ErrNotFound is wrapped by the error for a run that does not exist, or is another end user's.
var ErrNotFound = errors.New("no run")

func notFound(id string) error {
	return fault.New(fault.InvalidInput, "There is %w %.80q. Old runs are forgotten, and `apimemcp runs` lists the rest.", ErrNotFound, id)
}

// scanRun reads runColumns and the input.
func (s *Store) scanRun(rows *sql.Rows) (run Run, err error) {
	var input []byte
	err = run.scan(rows, &input)
	run.Input = s.openInput(input)
	return run, err
}

// find gives another process time to write a run whose id it has only just handed out.
func (s *Store) find(ctx context.Context, endUser, id string) (*database.DB, Run, error) {
	const tries = 5
	for try := 1; ; try++ {
		db, run, err := s.findNow(ctx, endUser, id)
		if !errors.Is(err, ErrNotFound) || try == tries {
			return db, run, err
		}
		time.Sleep(tick)
	}
}

func (s *Store) findNow(ctx context.Context, endUser, id string) (*database.DB, Run, error) {
	var run Run
	db, err := s.current(ctx)
	if err != nil || db == nil {
		return nil, run, cmp.Or(err, notFound(id))
	}
	err = run.scan(db.QueryRowContext(ctx, "SELECT "+runColumns+" FROM runs WHERE id = $1 AND end_user = $2", storable(id, maxName), endUser))
	if errors.Is(err, sql.ErrNoRows) {
		err = notFound(id)
	}
	return db, run, err
}

// Get returns one of an end user's runs.
func (s *Store) Get(ctx context.Context, endUser, id string) (*Detail, error) {
	db, _, err := s.find(ctx, endUser, id)
	if err != nil {
		return nil, err
	}
	var detail Detail
	var progress string
	var packed, input []byte
	row := db.QueryRowContext(ctx, "SELECT "+runColumns+", progress, result, input FROM runs WHERE id = $1", id)
	if err := detail.scan(row, &progress, &packed, &input); err != nil {
		return nil, err
	}
	detail.Input = s.openInput(input)
	if progress != "" && detail.State.Pending() {
		detail.Progress = []byte(progress)
	}
	if len(packed) > 0 {
		if detail.Result, err = UnpackResult(s.options.Sealer, packed); err != nil {
			return nil, err
		}
	} else if detail.Result = detail.Envelope(); detail.State == Succeeded {
		detail.Result.Meta.Warnings = []string{"The history did not keep this run's data: it could not be sealed."}
	}
	return &detail, nil
}

// Wait returns a run once it is not pending. If ctx ends first, it returns the run as last seen, if at all, and the error.
func (s *Store) Wait(ctx context.Context, endUser, id string) (seen *Detail, err error) {
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, tick) {
		detail, err := s.Get(ctx, endUser, id)
		if err != nil {
			return seen, cmp.Or(ctx.Err(), err)
		}
		if seen = detail; !seen.State.Pending() {
			return seen, nil
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return seen, ctx.Err()
		}
	}
}

// Sizes of a page.
const (
	DefaultPageSize = 50
	MaxPageSize     = 1000
)

// Filter chooses runs. A field that is empty chooses all.
type Filter struct {
	TemplateID string
	State      State
	ScheduleID string
	// Cursor is the Next of the page before.
	Cursor string
	Limit  int
}

// Page has runs from the newest on.
type Page struct {
	Runs []Run `json:"runs"`
	// Next is empty on the last page.
	Next string `json:"next,omitempty"`
}

// List returns a page of an end user's runs.
func (s *Store) List(ctx context.Context, endUser string, filter Filter) (*Page, error) {
	if filter.Limit < 0 || filter.Limit > MaxPageSize {
		return nil, fault.New(fault.InvalidInput, "The limit must be from 1 to %d.", MaxPageSize)
	}
	condition, args, err := filter.condition(endUser)
	if err != nil {
		return nil, err
	}
	page := &Page{Runs: []Run{}}
	db, err := s.current(ctx)
	if db == nil {
		return page, err
	}
	limit := cmp.Or(filter.Limit, DefaultPageSize)
	query := fmt.Sprintf("SELECT %s, input FROM runs WHERE %s ORDER BY created_us DESC, id DESC LIMIT %d", runColumns, condition, limit+1)
	if page.Runs, err = database.All(ctx, db, s.scanRun, query, args...); len(page.Runs) > limit {
		last := page.Runs[limit-1]
		page.Runs, page.Next = page.Runs[:limit], fmt.Sprintf("%d-%s", last.CreatedAt.UnixMicro(), last.ID)
	}
	return page, err
}

// condition repeats that of each partial index that it can use.
func (f Filter) condition(endUser string) (condition string, args []any, err error) {
	var terms []string
	equal := func(column, value, unindexed string) {
		args = append(args, storable(value, maxText))
		if terms = append(terms, fmt.Sprintf("%s = $%d", column, len(args))); value != unindexed {
			terms = append(terms, fmt.Sprintf("%s <> '%s'", column, unindexed))
		}
	}
	equal("end_user", endUser, "")
	if f.TemplateID != "" {
		equal("template_id", f.TemplateID, "")
	}
	if f.ScheduleID != "" {
		equal("schedule_id", f.ScheduleID, "")
	}
	if f.State != "" {
		if !slices.Contains(States, f.State) {
			return "", nil, fault.New(fault.InvalidInput, "There is no state %.40q. Choose from %v.", f.State, States)
		}
		equal("state", string(f.State), string(Succeeded))
	}
	if f.Cursor != "" {
		digits, id, _ := strings.Cut(f.Cursor, "-")
		created, err := strconv.ParseInt(digits, 10, 64)
		if err != nil {
			return "", nil, fault.New(fault.InvalidInput, "The cursor must be the `next` of an earlier page.")
		}
		args = append(args, created, storable(id, maxName))
		terms = append(terms, fmt.Sprintf("(created_us, id) < ($%d, $%d)", len(args)-1, len(args)))
	}
	return strings.Join(terms, " AND "), args, nil
}
