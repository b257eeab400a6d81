package format

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
)

const spoolMemory = 4 << 20

// spool keeps rows in memory, and in a temporary file once they are many.
type spool struct {
	encoder *json.Encoder
	recent  bytes.Buffer
	file    *os.File
}

func (s *spool) add(row []cell) (err error) {
	if s.encoder == nil {
		s.encoder = JSONL.encoder(&s.recent, "")
	}
	if err := s.encoder.Encode(row); err != nil || s.recent.Len() < spoolMemory {
		return err
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "apimemcp-rows-*"); err == nil {
			// Where an open file can be removed, not even a killed process leaves it behind.
			_ = os.Remove(s.file.Name())
		}
	}
	if err == nil {
		_, err = s.recent.WriteTo(s.file)
	}
	if err != nil {
		return fmt.Errorf("The rows cannot be kept in a temporary file: %w. The format jsonl needs none.", err)
	}
	return nil
}

func (s *spool) each(visit func(row []cell) error) error {
	var source io.Reader = &s.recent
	if s.file != nil {
		if _, err := s.file.Seek(0, io.SeekStart); err != nil {
			return err
		}
		source = io.MultiReader(s.file, source)
	}
	for decoder := json.NewDecoder(source); ; {
		var row []cell
		err := decoder.Decode(&row)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = visit(row)
		}
		if err != nil {
			return err
		}
	}
}

func (s *spool) discard() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}
