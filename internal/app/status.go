package app

import (
	"errors"
	"io/fs"
	"strings"
	"sync"

	"apimemcp/internal/install/release"
	"apimemcp/internal/workspace"
)

const recentLineCount = 5

// Status is the state of a server.
type Status struct {
	BrowserReady bool     `json:"browserReady"`
	RecentLogs   []string `json:"recentLogs"`
	Workspace    string   `json:"workspace"`
	Version      string   `json:"version"`
	// UpdateAvailable is never set in a build without a release address.
	UpdateAvailable bool `json:"updateAvailable"`
	// Dashboard is the URL at which the server answers HTTP, unless it does not.
	Dashboard string `json:"dashboard,omitempty"`
}

// Status never starts a browser.
func (a *App) Status() Status {
	status := Status{BrowserReady: a.Engine.Browser.Ready(), RecentLogs: []string{}, Workspace: a.Workspace.Root(), Version: release.Version()}
	status.UpdateAvailable = release.UpdateAvailable()
	status.Dashboard, _ = a.dashboard.Load().(string)
	// The log tells of everyone's runs.
	if a.Caller.EndUser == "" {
		status.RecentLogs = a.recent.lines()
	}
	return status
}

// EnvironmentContext is the user's own notes for agents.
func (a *App) EnvironmentContext() (string, error) {
	const name = "ENVIRONMENT_CONTEXT.md"
	notes, err := a.Private.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return "The environment context is uninitialized: " + a.Private.Root() + " has no " + name + ".", nil
	} else if err != nil {
		return "", err
	}
	return workspace.DecodeText(notes)
}

// recentLines keeps the end of a log whose every Write is one line.
type recentLines struct {
	mu   sync.Mutex
	kept []string
}

func (r *recentLines) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.kept = append(r.kept[max(0, len(r.kept)+1-recentLineCount):], strings.TrimSpace(string(line)))
	return len(line), nil
}

func (r *recentLines) lines() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return append([]string{}, r.kept...)
}
