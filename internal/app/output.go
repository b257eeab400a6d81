package app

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
	capturesDir = "logs"
	resultsDir  = "results"
)

// The ends of a capture's file names.
const (
	screenshotSuffix = "-screenshot.png"
	domSuffix        = "-dom.html"
)

// SaveResult stores data that is too long for a reply, and returns the path.
func (a *App) SaveResult(name string, data []byte) (string, error) {
	return a.SaveOutput(resultsDir, name, data)
}

func (a *App) expireReplies() {
	folders := []string{""}
	users, _ := os.ReadDir(a.Workspace.OutputDir("users"))
	for _, user := range users {
		folders = append(folders, "users/"+user.Name()+"/")
	}
	for _, folder := range folders {
		a.Workspace.ExpireOutput(folder+resultsDir, mcpserve.SpillLifetime)
		a.Workspace.ExpireOutput(folder+"screenshots", mcpserve.SpillLifetime)
	}
}

// OpenOutput opens a plain file that the caller may name.
func (a *App) OpenOutput(path string) (*os.File, error) {
	path, err := a.Permit(a.InWorkspace(path))
	if err != nil {
		return nil, err
	}
	// Opening a pipe would wait for ever.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, fs.ErrNotExist
	}
	return os.Open(path)
}

func (a *App) keepCapture(runID string, capture *job.Capture) []string {
	var paths []string
	for _, part := range []struct {
		suffix string
		data   []byte
	}{{screenshotSuffix, capture.Screenshot}, {domSuffix, []byte(capture.DOM)}} {
		if len(part.data) == 0 {
			continue
		}
		path, err := a.SaveOutput(capturesDir, runID+part.suffix, part.data)
		if err != nil {
			a.Log.Warn("could not keep the failed page", "error", err)
			continue
		}
		paths = append(paths, path)
	}
	return paths
}

// OpenCapture opens a file that Captures names.
func (a *App) OpenCapture(name string) (*os.File, error) {
	return a.OpenOutput(a.OutputDir(capturesDir, name))
}

// Capture is what is kept of a failed run's page. Either file's name may be empty.
type Capture struct {
	RunID, Timestamp string
	Screenshot, DOM  string
}

// Captures lists the caller's, newest first.
func (a *App) Captures() ([]*Capture, error) {
	files, err := os.ReadDir(a.OutputDir(capturesDir))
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
