package runs

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"apimemcp/internal/jobs/database"
)

// Opening SQLite and syncing it on the way out would take longer than a static run. So a process that
// ends without having opened it leaves its runs in a file, which the next reader moves in.
const (
	// The name has the format's version, so that no process takes a file that a later one wrote.
	spoolExtension = ".v1.json"
	// damagedExtension is added to a file that does not parse, which is then left alone.
	damagedExtension = ".damaged"
	// The process that finds maxSpooled files moves them in.
	maxSpooled = 100
)

// spooledRun is a packed ending as the file has it. It adds what Run keeps from callers.
type spooledRun struct {
	Run
	EndUser  string    `json:"endUser,omitempty"`
	MayWrite bool      `json:"mayWrite,omitempty"`
	Holder   string    `json:"holder"`
	At       time.Time `json:"endedAt"`
	Items    int64     `json:"items"`
	Request  []byte    `json:"request,omitempty"`
	Result   []byte    `json:"result,omitempty"`
	// Input hides the Run's, which is not sealed.
	Input []byte `json:"input,omitempty"`
}

func (r spooledRun) ending() *ending {
	r.Run.EndUser, r.Run.MayWrite = r.EndUser, r.MayWrite
	return &ending{Run: r.Run, Holder: r.Holder, At: r.At, Items: r.Items, Request: r.Request, Result: r.Result, PackedInput: r.Input}
}

func (s *Store) spoolDir() string { return s.options.Source.File + "-pending" }

func (s *Store) spooled() (files []string) {
	if s.options.Source.URL != "" {
		return nil
	}
	entries, _ := os.ReadDir(s.spoolDir())
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), spoolExtension) {
			files = append(files, filepath.Join(s.spoolDir(), entry.Name()))
		}
	}
	return files
}

func (s *Store) prefersSpool() bool {
	const maxBytes = 1 << 20
	s.mu.Lock()
	isSmall := len(s.active) == 0 && s.backlog.bytes <= maxBytes
	s.mu.Unlock()
	return isSmall && !s.opened.Load() && s.canSpool()
}

func (s *Store) canSpool() bool {
	source := s.options.Source
	return source.URL == "" && source.Exists() && len(s.spooled()) < maxSpooled
}

func (s *Store) spool(endings []*ending) error {
	s.packAll(endings)
	runs := make([]spooledRun, len(endings))
	for i, e := range endings {
		runs[i] = spooledRun{e.Run, e.EndUser, e.MayWrite, e.Holder, e.At, e.Items, e.Request, e.Result, e.PackedInput}
	}
	encoded, err := json.Marshal(runs)
	if err = errors.Join(err, os.MkdirAll(s.spoolDir(), 0o700)); err != nil {
		return err
	}
	file := filepath.Join(s.spoolDir(), s.newHolder())
	if err := os.WriteFile(file, encoded, 0o600); err != nil {
		return errors.Join(err, os.Remove(file))
	}
	return os.Rename(file, file+spoolExtension)
}

// absorbSpool may run in several processes at once, since a run is written only once.
func (s *Store) absorbSpool(ctx context.Context, db *database.DB) error {
	var read []string
	var endings []*ending
	for _, file := range s.spooled() {
		encoded, err := os.ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		var runs []spooledRun
		if err := json.Unmarshal(encoded, &runs); err != nil {
			s.options.Log.Warn("a damaged file of runs is kept out of the history", "file", file+damagedExtension, "error", err)
			_ = os.Rename(file, file+damagedExtension)
			continue
		}
		for _, run := range runs {
			endings = append(endings, run.ending())
		}
		read = append(read, file)
	}
	if read == nil {
		return nil
	}
	if err := s.write(ctx, db, endings); err != nil {
		return err
	}
	for _, file := range read {
		_ = os.Remove(file)
	}
	return nil
}
