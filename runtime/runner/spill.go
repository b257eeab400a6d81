package runner

import (
	"os"
	"path/filepath"
	"sync"
	"time"

	"apimemcp/runtime/mcpserve"
	"apimemcp/runtime/scratch"
)

// spills holds results that are too long for a reply, where only this user can read them.
type spills struct {
	mu     sync.Mutex
	folder *scratch.Folder
}

func (s *spills) save(name string, data []byte) (_ string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.folder == nil {
		if s.folder, err = scratch.New(); err != nil {
			return "", err
		}
	}
	path := filepath.Join(s.folder.Path, name)
	time.AfterFunc(mcpserve.SpillLifetime, func() { _ = os.Remove(path) })
	return path, os.WriteFile(path, data, 0o600)
}

func (s *spills) remove() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.folder != nil {
		s.folder.Remove()
	}
}
