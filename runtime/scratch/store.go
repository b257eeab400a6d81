package scratch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"sync"
)

const storeMemory = 4 << 20

// Store keeps texts in memory, and in a temporary file once they are many. It is safe for concurrent use.
type Store struct {
	mu sync.Mutex
	// recent follows the bytes that were written to file.
	recent  []byte
	written int64
	file    *os.File
}

// Span is where a text is in a Store. A million may be held, so it is only the text's offset, in units; the text's length stands before it.
type Span uint32

const (
	unit        = 64
	lengthBytes = 4
)

// Add returns where the text now is.
func (s *Store) Add(text []byte) (Span, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := (s.written + int64(len(s.recent))) / unit
	if at > math.MaxUint32 {
		return 0, errors.New("A temporary file has reached its limit of 256 GB.")
	}
	kept := Span(at)
	s.recent = append(binary.LittleEndian.AppendUint32(s.recent, uint32(len(text))), text...)
	if s.recent = append(s.recent, make([]byte, (unit-len(s.recent)%unit)%unit)...); len(s.recent) < storeMemory {
		return kept, nil
	}
	if err := s.flush(); err != nil {
		return kept, fmt.Errorf("A temporary file cannot be written: %w. Make room for it, or set TMPDIR to another folder.", err)
	}
	return kept, nil
}

func (s *Store) flush() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "apimemcp-rows-*"); err != nil {
			return err
		}
		// Where an open file can be removed, not even a killed process leaves it behind.
		_ = os.Remove(s.file.Name())
	}
	if _, err = s.file.WriteAt(s.recent, s.written); err == nil {
		s.written, s.recent = s.written+int64(len(s.recent)), s.recent[:0]
	}
	return err
}

// Read returns a copy of what was added.
func (s *Store) Read(kept Span) (text []byte, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var source io.ReaderAt = s.file
	at := int64(kept) * unit
	if at >= s.written {
		source, at = bytes.NewReader(s.recent), at-s.written
	}
	length := make([]byte, lengthBytes)
	if _, err := source.ReadAt(length, at); err != nil {
		return nil, err
	}
	text = make([]byte, binary.LittleEndian.Uint32(length))
	_, err = source.ReadAt(text, at+lengthBytes)
	return text, err
}

// Discard removes the file.
func (s *Store) Discard() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}
