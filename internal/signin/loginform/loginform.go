// Package loginform asks a person for a login on a loopback page, so that a password never
// passes through the program that asked for it.
package loginform

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	_ "embed"
	"html/template"
	"net"
	"net/http"
	"sync"
	"time"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/logins"
)

const maxBodyBytes = 64 << 10

//go:embed page.html
var pageText string

var page = sync.OnceValue(func() *template.Template { return template.Must(template.New("").Parse(pageText)) })

// Form is one link, good for one login.
type Form struct {
	URL string

	origin, host, path string
	save               func(logins.Login) error
	finish             func()
	closed             chan struct{}

	mu    sync.Mutex
	saved bool
	// kept has the secrets of a login that was refused. They are never sent back, so the form's fields for them come again empty.
	kept logins.Login
}

// Serve listens until save has accepted a login for origin, or ctx ends.
func Serve(ctx context.Context, origin string, save func(logins.Login) error) (*Form, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	form := &Form{origin: origin, host: listener.Addr().String(), path: "/" + rand.Text(), save: save, closed: make(chan struct{})}
	form.URL = "http://" + form.host + form.path
	ctx, form.finish = context.WithCancel(ctx)
	server := &http.Server{Handler: form, ReadTimeout: 30 * time.Second}
	go func() { _ = server.Serve(listener) }()
	context.AfterFunc(ctx, func() {
		defer close(form.closed)
		// The last reply may still be on its way.
		grace, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = server.Shutdown(grace)
		_ = server.Close()
	})
	return form, nil
}

// Wait returns when the link is dead, and reports whether a login was saved.
func (f *Form) Wait() bool {
	<-f.closed
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.saved
}

func (f *Form) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'")
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "same-origin")
	// The Host tells us from a page that has pointed its own name at this machine.
	if r.Host != f.host || subtle.ConstantTimeCompare([]byte(r.URL.Path), []byte(f.path)) != 1 {
		http.NotFound(w, r)
		return
	}
	if new(http.CrossOriginProtection).Check(r) != nil {
		http.Error(w, "Only the form itself may send a login.", http.StatusForbidden)
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
	login := logins.Login{Origin: f.origin, Username: r.PostFormValue("username"), Email: r.PostFormValue("email")}
	f.mu.Lock()
	defer f.mu.Unlock()
	login.Password, login.TOTP = cmp.Or(r.PostFormValue("password"), f.kept.Password), cmp.Or(r.PostFormValue("totp"), f.kept.TOTP)
	view := map[string]any{"Origin": f.origin, "Username": login.Username, "Email": login.Email}
	header.Set("Content-Type", "text/html; charset=utf-8")
	switch {
	case f.saved:
		http.Error(w, "This link has been used.", http.StatusGone)
		return
	case r.Method == http.MethodPost:
		if err := f.save(login); err != nil {
			// Of the two secrets, only the seed can be invalid.
			if f.kept = login; fault.CodeOf(err) == fault.InvalidInput {
				f.kept.TOTP = ""
			}
			view["Error"] = err.Error()
			w.WriteHeader(http.StatusBadRequest)
		} else {
			f.saved, f.kept, view["Saved"] = true, login, true
			f.finish()
		}
	}
	view["HasPassword"], view["HasTOTP"] = f.kept.Password != "", f.kept.TOTP != ""
	_ = page().Execute(w, view)
}
