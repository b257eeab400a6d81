package access

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"apimemcp/runtime/job"
	"apimemcp/runtime/mcpserve"
	"apimemcp/runtime/template"
)

// The folders below a caller's output that have the pages of failed runs, and data too long for a reply.
const (
	CapturesDir = "logs"
	ResultsDir  = "results"
)

// The ends of a capture's file names.
const (
	screenshotSuffix = "-screenshot.png"
	domSuffix        = "-dom.html"
)

// SaveResult stores data that is too long for a reply, and returns the path.
func (s *Scope) SaveResult(name string, data []byte) (string, error) {
	return s.SaveOutput(ResultsDir, name, data)
}

func (s *Scope) ExpireReplies() {
	folders := []string{""}
	users, _ := os.ReadDir(s.Workspace.OutputDir("users"))
	for _, user := range users {
		folders = append(folders, "users/"+user.Name()+"/")
	}
	for _, folder := range folders {
		s.Workspace.ExpireOutput(folder+ResultsDir, mcpserve.SpillLifetime)
		s.Workspace.ExpireOutput(folder+"screenshots", mcpserve.SpillLifetime)
	}
}

// OpenOutput opens a plain file that the caller may name.
func (s *Scope) OpenOutput(path string) (*os.File, error) {
	path, err := s.Permit(s.InWorkspace(path))
	if err != nil {
		return nil, err
	}
	// Opening a pipe would wait for ever.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, fs.ErrNotExist
	}
	return os.Open(path)
}

func (s *Scope) keepCapture(runID string, capture *job.Capture) []string {
	var paths []string
	for _, part := range []struct {
		suffix string
		data   []byte
	}{{screenshotSuffix, capture.Screenshot}, {domSuffix, []byte(capture.DOM)}} {
		if len(part.data) == 0 {
			continue
		}
		path, err := s.SaveOutput(CapturesDir, runID+part.suffix, part.data)
		if err != nil {
			s.Log.Warn("could not keep the failed page", "error", err)
			continue
		}
		paths = append(paths, path)
	}
	return paths
}

// OpenCapture opens a file that Captures names.
func (s *Scope) OpenCapture(name string) (*os.File, error) {
	return s.OpenOutput(s.OutputDir(CapturesDir, name))
}

// Capture is what is kept of a failed run's page. Either file's name may be empty.
type Capture struct {
	RunID, Timestamp string
	Screenshot, DOM  string
}

// Captures lists the caller's, newest first.
func (s *Scope) Captures() ([]*Capture, error) {
	files, err := os.ReadDir(s.OutputDir(CapturesDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var captures []*Capture
	byRun := map[string]*Capture{}
	for _, file := range files {
		runID, isScreenshot := strings.CutSuffix(file.Name(), screenshotSuffix)
		runID, isDOM := strings.CutSuffix(runID, domSuffix)
		info, err := file.Info()
		if err != nil || isScreenshot == isDOM {
			continue
		}
		if byRun[runID] == nil {
			byRun[runID] = &Capture{RunID: runID, Timestamp: template.Timestamp(info.ModTime())}
			captures = append(captures, byRun[runID])
		}
		if isScreenshot {
			byRun[runID].Screenshot = file.Name()
		} else {
			byRun[runID].DOM = file.Name()
		}
	}
	slices.SortFunc(captures, func(a, b *Capture) int { return strings.Compare(b.Timestamp, a.Timestamp) })
	return captures, nil
}
