package reader

import (
	"context"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"apimemcp/runtime/web"
)

// chooseProxy takes the request's, else the environment's, else git's. NO_PROXY holds for the last two.
func (r *Reader) chooseProxy(f *fetch) (err error) {
	if f.access.Proxy, err = web.ParseProxy(f.Proxy); err != nil {
		return err
	}
	source, config := "argument", httpproxy.FromEnvironment()
	switch {
	case f.access.Proxy != nil:
	case f.NoSystemProxy:
		source, f.access.Direct = "none", true
	case config.HTTPProxy != "" || config.HTTPSProxy != "":
		// The HTTP client asks the environment itself, at each hop.
		source = "environment"
	case r.gitProxy() != "":
		source, config.HTTPProxy, config.HTTPSProxy = "git", r.gitProxy(), r.gitProxy()
		if f.access.Proxy, err = config.ProxyFunc()(f.target); err != nil {
			return invalid("fetch.badSystemProxy", nil)
		}
	default:
		source = "none"
	}
	f.Log.Info("proxy", "source", source)
	return nil
}

// browserAccess names the environment's proxy, which Chromium would heed only on Linux and without its password.
func (f *fetch) browserAccess() (access web.Access, err error) {
	if access = f.access; access.Proxy == nil && !access.Direct {
		if access.Proxy, err = httpproxy.FromEnvironment().ProxyFunc()(f.target); err != nil {
			return access, invalid("fetch.badSystemProxy", nil)
		}
	}
	return access, nil
}

// readGitProxy is empty if git is absent or has no such setting.
func readGitProxy() string {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	setting, _ := exec.CommandContext(ctx, "git", "config", "--get", "http.proxy").Output()
	return strings.TrimSpace(string(setting))
}
