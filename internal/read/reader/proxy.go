package reader

import (
	"context"
	"os/exec"
	"strings"
	"time"

	"apimemcp/runtime/web"
)

// chooseProxy takes the request's, else the environment's, else git's. NO_PROXY holds for the last two.
func (r *Reader) chooseProxy(f *fetch) (err error) {
	if f.access.Proxy, err = web.ParseProxy(f.Proxy); err != nil {
		return err
	}
	source, config := "argument", web.EnvironmentProxy()
	switch {
	case f.access.Proxy != nil:
	case f.NoSystemProxy:
		source, f.access.Direct = "none", true
	case config.NamesProxy():
		// Both engines follow it by themselves, at each hop.
		source = "environment"
	case r.gitProxy() != "":
		source, config.HTTP, config.HTTPS = "git", r.gitProxy(), r.gitProxy()
		if f.access.Proxy, err = config.For(f.target); err != nil {
			return invalid("fetch.badSystemProxy", nil)
		}
	default:
		source = "none"
	}
	f.Log.Info("proxy", "source", source)
	return nil
}

// readGitProxy is empty if git is absent or has no such setting.
func readGitProxy() string {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	setting, _ := exec.CommandContext(ctx, "git", "config", "--get", "http.proxy").Output()
	return strings.TrimSpace(string(setting))
}
