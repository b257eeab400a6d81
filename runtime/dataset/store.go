package dataset

import (
	"fmt"
	"os"
	"sync"
)

const storeMemory = 4 << 20

// store keeps texts in memory, and in a temporary file once they are many. It is safe for concurrent use.
type store struct {
	mu sync.Mutex
	// recent follows the bytes that were written to file.
	recent  []byte
	written int64
	file    *os.File
}

// span is where a text is in a store.
type span struct {
	at   int64
	size int32
}

func (s *store) add(text []byte) (span, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := span{s.written + int64(len(s.recent)), int32(len(text))}
	if s.recent = append(s.recent, text...); len(s.recent) < storeMemory {
		return kept, nil
	}
	if err := s.flush(); err != nil {
		return kept, fmt.Errorf("The rows cannot be kept in a temporary file: %w. Make room there, or set TMPDIR to another folder.", err)
	}
	return kept, nil
}

func (s *store) flush() (err error) {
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

func (s *store) read(kept span) (text []byte, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if text = make([]byte, kept.size); kept.at >= s.written {
		copy(text, s.recent[kept.at-s.written:])
	} else {
		_, err = s.file.ReadAt(text, kept.at)
	}
	return text, err
}

func (s *store) discard() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}
