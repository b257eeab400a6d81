// Package memory keeps what runs teach about templates in the workspace's ignored state.
package memory

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"apimemcp/internal/workspace"
	"apimemcp/runtime/auto"
	"apimemcp/runtime/template"
)

// Lessons are shared through the workspace, so that
// every process profits from a lesson and heeds a demotion, and no generated file drifts.
type Lessons struct {
	workspace *workspace.Workspace
	log       *slog.Logger

	mu   sync.Mutex
	byID map[string]recalled
}

// NewLessons reads nothing yet.
func NewLessons(in *workspace.Workspace, log *slog.Logger) *Lessons {
	return &Lessons{workspace: in, log: log}
}

// lessonFile is the stored form.
type lessonFile struct {
	// Basis identifies the script and the stored profile that the lessons build on.
	Basis string `json:"basis"`
	auto.Lessons
}

// recalled is the file as last read. It also holds lessons that a read-only workspace refused.
type recalled struct {
	compiled *template.Template
	version  time.Time
	lessons  auto.Lessons
}

func lessonState(id string) string { return "lessons-" + id }

func basisOf(compiled *template.Template) string {
	text, _ := json.Marshal([]any{compiled.Script.Code, compiled.WaitStrategy, compiled.ReadySelector, compiled.Profile})
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

func (f lessonFile) about(compiled *template.Template) auto.Lessons {
	if f.Basis != basisOf(compiled) || f.Profile == nil {
		return auto.Initial(compiled)
	}
	return f.Lessons
}

func (s *Lessons) Recall(compiled *template.Template) auto.Lessons {
	version := s.workspace.StateModified(lessonState(compiled.ID))
	s.mu.Lock()
	known := s.byID[compiled.ID]
	s.mu.Unlock()
	if known.compiled != nil && known.compiled.Profile == compiled.Profile && known.compiled.Script == compiled.Script && known.version.Equal(version) {
		return known.lessons
	}
	var file lessonFile
	if err := s.workspace.ReadState(lessonState(compiled.ID), &file); err != nil {
		s.log.Warn("could not read what runs have taught", "error", err)
	}
	return s.remember(recalled{compiled, version, file.about(compiled)})
}

func (s *Lessons) Learn(compiled *template.Template, change func(auto.Lessons) auto.Lessons) {
	var file lessonFile
	err := s.workspace.UpdateState(lessonState(compiled.ID), &file, func() error {
		file = lessonFile{Basis: basisOf(compiled), Lessons: change(file.about(compiled))}
		return nil
	})
	if err != nil {
		s.log.Warn("could not store what runs have taught", "error", err)
		s.remember(recalled{compiled, s.workspace.StateModified(lessonState(compiled.ID)), change(s.Recall(compiled))})
		return
	}
	s.remember(recalled{compiled: compiled, lessons: file.Lessons})
}

// Forget drops the lessons once a new proof has taken them in, or their template is gone.
func (s *Lessons) Forget(id string) error {
	s.mu.Lock()
	delete(s.byID, id)
	s.mu.Unlock()
	return s.workspace.RemoveState(lessonState(id))
}

func (s *Lessons) remember(known recalled) auto.Lessons {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byID == nil {
		s.byID = map[string]recalled{}
	}
	s.byID[known.compiled.ID] = known
	return known.lessons
}
