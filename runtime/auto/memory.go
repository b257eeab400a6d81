package auto

import (
	"sync"
	"time"

	"apimemcp/runtime/template"
)

// Lessons are what runs have taught about one template.
type Lessons struct {
	Profile *template.Profile `json:"profile"`
	// Refusing maps a host that served Chromium but not our HTTP client to when we ask it again.
	Refusing map[string]time.Time `json:"refusing,omitempty"`
	// Experience is for the judge of its runs, in any engine.
	Experience *template.Experience `json:"experience,omitempty"`
}

// Initial is what is known of a template before any run.
func Initial(compiled *template.Template) Lessons {
	if compiled.Profile == nil {
		return Lessons{Profile: &template.Profile{}}
	}
	return Lessons{Profile: compiled.Profile}
}

// Refuses reports whether host is to be left to Chromium for now.
func (l Lessons) Refuses(host string) bool {
	return time.Now().Before(l.Refusing[host])
}

// RefusedBy returns the lessons with host left to Chromium for an hour.
func (l Lessons) RefusedBy(host string) Lessons {
	refusing := map[string]time.Time{host: time.Now().Add(time.Hour)}
	for other, until := range l.Refusing {
		if other != host && l.Refuses(other) {
			refusing[other] = until
		}
	}
	l.Refusing = refusing
	return l
}

// Memory keeps lessons between runs. Implementations are safe for concurrent use.
type Memory interface {
	Recall(compiled *template.Template) Lessons
	// Learn replaces the lessons by what change makes of them, atomically.
	Learn(compiled *template.Template, change func(Lessons) Lessons)
}

// ProcessMemory is a Memory for programs whose templates never change.
type ProcessMemory struct {
	mu   sync.Mutex
	byID map[string]Lessons
}

// Recall implements Memory.
func (m *ProcessMemory) Recall(compiled *template.Template) Lessons {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.recall(compiled)
}

func (m *ProcessMemory) recall(compiled *template.Template) Lessons {
	if lessons, ok := m.byID[compiled.ID]; ok {
		return lessons
	}
	return Initial(compiled)
}

// Learn implements Memory.
func (m *ProcessMemory) Learn(compiled *template.Template, change func(Lessons) Lessons) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byID == nil {
		m.byID = map[string]Lessons{}
	}
	m.byID[compiled.ID] = change(m.recall(compiled))
}
