package scratch

import (
	"fmt"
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

// Span is where a text is in a Store.
type Span struct {
	at   int64
	size int32
}

// Add returns where the text now is.
func (s *Store) Add(text []byte) (Span, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := Span{s.written + int64(len(s.recent)), int32(len(text))}
	if s.recent = append(s.recent, text...); len(s.recent) < storeMemory {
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
	if text = make([]byte, kept.size); kept.at >= s.written {
		copy(text, s.recent[kept.at-s.written:])
	} else {
		_, err = s.file.ReadAt(text, kept.at)
	}
	return text, err
}

// Discard removes the file.
func (s *Store) Discard() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}
