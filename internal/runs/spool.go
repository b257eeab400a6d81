package runs

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"apimemcp/internal/database"
)

// Opening SQLite and syncing it on the way out would take longer than a static run. So a process that
// ends without having opened it leaves its runs in a file, which the next reader moves in.
const (
	spoolExtension = ".runs"
	// The process that finds maxSpooled files moves them in.
	maxSpooled = 100
)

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
	source := s.options.Source
	return isSmall && !s.opened.Load() && source.URL == "" && source.Exists() && len(s.spooled()) < maxSpooled
}

func (s *Store) spool(endings []*ending) error {
	s.packAll(endings)
	var encoded bytes.Buffer
	file := filepath.Join(s.spoolDir(), s.newHolder())
	if err := errors.Join(gob.NewEncoder(&encoded).Encode(endings), os.MkdirAll(s.spoolDir(), 0o700)); err != nil {
		return err
	}
	if err := os.WriteFile(file, encoded.Bytes(), 0o600); err != nil {
		return errors.Join(err, os.Remove(file))
	}
	return os.Rename(file, file+spoolExtension)
}

// absorbSpool may run in several processes at once, since a run is written only once.
func (s *Store) absorbSpool(ctx context.Context, db *database.DB) error {
	files := s.spooled()
	if files == nil {
		return nil
	}
	var all []*ending
	for _, file := range files {
		encoded, err := os.ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		var endings []*ending
		if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&endings); err != nil {
			s.options.Log.Warn("a damaged file of runs was left out of the history", "file", file, "error", err)
			continue
		}
		all = append(all, endings...)
	}
	if err := s.write(ctx, db, all); err != nil {
		return err
	}
	for _, file := range files {
		_ = os.Remove(file)
	}
	return nil
}
