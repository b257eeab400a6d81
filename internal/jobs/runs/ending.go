package runs

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"apimemcp/internal/jobs/database"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/template"
)

// MaxResultBytes is the most data that the history keeps of one run.
const MaxResultBytes = 64 << 20

// ending is a finished run on its way to the database.
type ending struct {
	Run
	Holder string
	At     time.Time
	Items  int64
	// These are set by pack, from unpacked and Input.
	Request, Result, PackedInput []byte
	unpacked                     *bodies
}

type bodies struct {
	request engine.Request
	result  engine.Result
	secret  bool
}

func (d *Draft) endingOf(result *engine.Result, holder string) *ending {
	result.Meta.RunID = d.ID
	secret := d.Secret || result.UsedSecrets
	e := &ending{Run: d.Run, Holder: holder, At: time.Now(), unpacked: &bodies{d.Request, *result, secret}}
	kept, meta := &e.unpacked.result, &e.unpacked.result.Meta
	meta.Warnings, kept.Via, kept.Source, kept.SourceURL, kept.Pages = slices.Clone(meta.Warnings), nil, "", "", nil
	if e.URL = meta.URL; e.URL == "" {
		e.URL = template.RedactURL(d.URL)
	}
	e.State, e.DurationMs, e.Engine, e.ErrorCode = StateOf(result), meta.DurationMs, meta.Engine, result.ErrorCode
	// An error may quote a private page.
	if e.Error = ""; !secret {
		e.Error = storable(result.Error, maxText)
	}
	if result.Success {
		e.Items = countItems(result.Data) + int64(result.RowsWritten)
	}
	if len(result.Data) > MaxResultBytes {
		e.dropData("it is too large")
	}
	return e
}

func (s *Store) noteSuccess(e *ending) {
	if e.State == Succeeded && e.Kind == "" {
		s.options.OnSuccess(Success{At: e.At, EndUser: e.EndUser, TemplateID: e.TemplateID, URL: e.URL, Items: e.Items})
	}
}

func countItems(data json.RawMessage) int64 {
	if len(data) > 0 && data[0] == '[' {
		return gjson.GetBytes(data, "#").Int()
	}
	switch string(data) {
	case "", "null", "false", "0", `""`:
		return 0
	}
	return 1
}

func (e *ending) dropData(reason string) {
	if e.unpacked == nil || e.unpacked.result.Data == nil {
		return
	}
	result := &e.unpacked.result
	result.Data, result.Meta.Warnings = nil, append(result.Meta.Warnings, "The history did not keep this run's data: "+reason+".")
}

// weight is about the memory that it holds.
func (e *ending) weight() int {
	const overhead = 1024
	if u := e.unpacked; u != nil {
		return overhead + len(u.result.Data) + len(u.result.Error) + len(u.request.Input) + len(u.request.Cookies) + len(u.request.URL)
	}
	return overhead + len(e.Request) + len(e.Result)
}

// pack leaves out what cannot be sealed, so that the run itself is still recorded.
func (s *Store) pack(e *ending) {
	u := e.unpacked
	if u == nil {
		return
	}
	e.PackedInput = s.sealInput(e.Input, u.secret)
	var err error
	if e.Result, err = PackResult(s.options.Sealer, u.result, u.secret); err == nil && e.State == InputRequired {
		e.Request, err = s.packRequest(u.request, u.secret)
	}
	if e.unpacked = nil; err != nil {
		s.options.Log.Warn("a run's result was not kept", "run", e.ID, "error", err)
	}
}

// A run is ended only by its holder, and once. It may have been given up for lost meanwhile: the truth is better.
const endRun = "INSERT INTO runs (" + runColumns + ", request, result, size, input) VALUES (" + runParameters + ", $14, $15, $16, $17) " +
	"ON CONFLICT (id) DO UPDATE SET state = excluded.state, url = excluded.url, duration_ms = excluded.duration_ms, engine = excluded.engine, " +
	"error_code = excluded.error_code, error = excluded.error, request = excluded.request, result = excluded.result, size = excluded.size, " +
	"input = COALESCE(excluded.input, runs.input), holder = '' WHERE runs.holder = $18 AND (runs.holder <> '' OR runs.state IN ('queued', 'running'))"

// write stores endings and counts them, all or none. Doing so again changes nothing.
func (s *Store) write(ctx context.Context, db *database.DB, endings []*ending) error {
	s.packAll(endings)
	return db.Transact(ctx, func(tx *sql.Tx) error {
		stored, err := storeEndings(ctx, tx, endings)
		if err != nil {
			return err
		}
		return rollUp(ctx, tx, summarize(stored))
	})
}

func (s *Store) packAll(endings []*ending) {
	for _, e := range endings {
		s.pack(e)
	}
	s.sincePrune.Add(int64(weightOf(endings)))
}

// storeEndings returns those that were news.
func storeEndings(ctx context.Context, tx *sql.Tx, endings []*ending) (stored []*ending, err error) {
	for _, e := range endings {
		values := append(e.values(), e.Request, e.Result, len(e.Request)+len(e.Result), e.PackedInput, e.Holder)
		changed, err := database.Changed(tx.ExecContext(ctx, endRun, values...))
		if err != nil {
			return nil, err
		} else if changed {
			stored = append(stored, e)
		}
	}
	return stored, nil
}

func (s *Store) writeNow(ctx context.Context, e *ending) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	db, err := s.open(ctx)
	if err != nil {
		return err
	}
	return s.write(ctx, db, []*ending{e})
}
