// Package release knows this program's version, and asks whether a newer one is out.
package release

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"golang.org/x/mod/semver"
)

// `make dist` sets these through the linker.
var version, address string

const (
	patience   = 2 * time.Second
	answerLife = 24 * time.Hour
	maxAnswer  = 1 << 20
)

// Version is the release's, else the module's tag or commit when the build recorded one.
func Version() string {
	if version != "" {
		return strings.TrimPrefix(version, "v")
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "0.1.0-dev"
}

var own = &watch{address: address, current: Version()}

// UpdateAvailable asks the release address at most once a day. A build without one asks nobody.
func UpdateAvailable() bool {
	return own.newer(time.Now())
}

type watch struct {
	address, current string

	mu     sync.Mutex
	asked  time.Time
	latest string
}

func (w *watch) newer(now time.Time) bool {
	if w.address == "" {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if now.Sub(w.asked) >= answerLife {
		w.asked = now
		if tag, err := latestTag(w.address); err == nil {
			w.latest = "v" + strings.TrimPrefix(tag, "v")
		}
	}
	return semver.IsValid(w.latest) && semver.Compare(w.latest, "v"+w.current) > 0
}

// latestTag reads the answer of GitHub's releases/latest, or a file of the same form.
func latestTag(address string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var latest struct {
		Tag string `json:"tag_name"`
	}
	err = json.NewDecoder(io.LimitReader(response.Body, maxAnswer)).Decode(&latest)
	return latest.Tag, err
}
