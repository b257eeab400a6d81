package testsite

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
)

// The one account of a Portal.
const PortalUser, PortalPassword = "ada", "correct-horse-7"

// Portal is a site of private notes, whose sessions a test can count and end.
//
//   - /login is a form that leads to /home, and /api/login gives a token.
//   - /home has the notes and a form that posts to /notes. Both send others to /login.
//   - /board shows others only a public note, as /api/board does, and /hidden answers them 404.
//   - /api/notes takes the cookie or the token, and answers others 401.
//   - /app/local, /app/session and /app/indexed keep the token in that storage. Their sign-in is a dialog of two stages.
type Portal struct {
	*Site
	mu       sync.Mutex
	sessions map[string]bool
	notes    []string
	tries    int
}

// NewPortal starts one with the note "tea".
func NewPortal(t testing.TB) *Portal {
	p := &Portal{Site: New(t), sessions: map[string]bool{}, notes: []string{"tea"}}
	// Site has pages of its own under some of these paths.
	p.Mux = http.NewServeMux()
	p.addPages()
	p.addAPI()
	return p
}

// Tries counts the passwords that have been sent.
func (p *Portal) Tries() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.tries
}

// Notes lists them, the oldest first.
func (p *Portal) Notes() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.notes)
}

// Add stores a note.
func (p *Portal) Add(note string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.notes = append(p.notes, note)
}

// Expire ends every session.
func (p *Portal) Expire() {
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.sessions)
}

// Knows reports whether a request is signed in.
func (p *Portal) Knows(r *http.Request) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	cookie, err := r.Cookie("sid")
	return p.sessions[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")] || (err == nil && p.sessions[cookie.Value])
}

func (p *Portal) signIn(user, password string) (session string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.tries++; user == PortalUser && password == PortalPassword {
		session = rand.Text()
		p.sessions[session] = true
	}
	return session
}

// Show answers with a page whose navigation says whether the visitor is signed in.
func (p *Portal) Show(w http.ResponseWriter, r *http.Request, body string) {
	way := `<a href="/login">Sign in</a>`
	if p.Knows(r) {
		way = `<a href="/home">Notes</a> <a href="/logout">Sign out</a>`
	}
	WriteHTML(w, "<title>Portal</title><nav>"+way+"</nav><main>"+body+"</main>")
}

func (p *Portal) visibleTo(r *http.Request) []string {
	if p.Knows(r) {
		return p.Notes()
	}
	return []string{"public"}
}

func (p *Portal) addPages() {
	const form = `<form method="post" action="/login"><input name="user"><input name="password" type="password"><button>Sign in</button></form>`
	list := func(r *http.Request) string { return "<ul><li>" + strings.Join(p.visibleTo(r), "<li>") + "</ul>" }
	private := func(pattern string, handle http.HandlerFunc) {
		p.Mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if !p.Knows(r) {
				http.Redirect(w, r, "/login", http.StatusSeeOther)
				return
			}
			handle(w, r)
		})
	}
	p.Mux.HandleFunc("GET /login", func(w http.ResponseWriter, r *http.Request) { p.Show(w, r, form) })
	p.Mux.HandleFunc("POST /login", func(w http.ResponseWriter, r *http.Request) {
		session := p.signIn(r.FormValue("user"), r.FormValue("password"))
		if session == "" {
			p.Show(w, r, "<p>That is not the password.</p>"+form)
			return
		}
		http.SetCookie(w, &http.Cookie{Name: "sid", Value: session, Path: "/", HttpOnly: true})
		http.Redirect(w, r, "/home", http.StatusSeeOther)
	})
	private("GET /home", func(w http.ResponseWriter, r *http.Request) {
		p.Show(w, r, list(r)+`<form method="post" action="/notes"><input name="text"><button>Add note</button></form>`)
	})
	private("POST /notes", func(w http.ResponseWriter, r *http.Request) {
		p.Add(r.FormValue("text"))
		http.Redirect(w, r, "/home", http.StatusSeeOther)
	})
	p.Mux.HandleFunc("GET /board", func(w http.ResponseWriter, r *http.Request) { p.Show(w, r, list(r)) })
	p.Mux.HandleFunc("GET /hidden", func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("Content-Type", "text/html; charset=utf-8"); !p.Knows(r) {
			w.WriteHeader(http.StatusNotFound)
		}
		p.Show(w, r, list(r))
	})
	p.Mux.HandleFunc("GET /app/{storage}", func(w http.ResponseWriter, r *http.Request) {
		WriteHTML(w, fmt.Sprintf(portalApp, portalStorages[r.PathValue("storage")]))
	})
}

func (p *Portal) addAPI() {
	answer := func(w http.ResponseWriter, isAllowed bool, value any) {
		if w.Header().Set("Content-Type", "application/json"); !isAllowed {
			w.WriteHeader(http.StatusUnauthorized)
			value = map[string]string{"error": "Who are you?"}
		}
		_ = json.NewEncoder(w).Encode(value)
	}
	sent := func(r *http.Request) (members map[string]string) {
		_ = json.NewDecoder(r.Body).Decode(&members)
		return members
	}
	p.Mux.HandleFunc("POST /api/login", func(w http.ResponseWriter, r *http.Request) {
		login := sent(r)
		session := p.signIn(login["user"], login["password"])
		answer(w, session != "", map[string]any{"auth": map[string]string{"token": session}})
	})
	p.Mux.HandleFunc("GET /api/board", func(w http.ResponseWriter, r *http.Request) { answer(w, true, p.visibleTo(r)) })
	p.Mux.HandleFunc("/api/notes", func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && p.Knows(r) {
			p.Add(sent(r)["text"])
		}
		answer(w, p.Knows(r), p.Notes())
	})
}

var portalStorages = map[string]string{
	"local":   `const load = async () => localStorage.token, save = async (token) => { localStorage.token = token };`,
	"session": `const load = async () => sessionStorage.token, save = async (token) => { sessionStorage.token = token };`,
	"indexed": `const done = (request) => new Promise((resolve) => request.onsuccess = () => resolve(request.result));
const opening = indexedDB.open("auth", 3);
opening.onupgradeneeded = () => opening.result.createObjectStore("users", {keyPath: "id"}).createIndex("since", "since");
const opened = done(opening), store = async () => (await opened).transaction("users", "readwrite").objectStore("users");
const load = async () => new TextDecoder().decode((await done((await store()).index("since").get(new Date(7))))?.secrets.get("token"));
const save = async (token) => done((await store()).put({id: 1, since: new Date(7), secrets: new Map([["token", new TextEncoder().encode(token)]])}));`,
}

const portalApp = `<title>Notes</title><main></main><dialog></dialog><script>
%s
const [main, dialog] = document.querySelectorAll("main, dialog");
const call = async (path, body) => fetch(path, {method: body ? "POST" : "GET", body: JSON.stringify(body), headers: {Authorization: "Bearer " + await load()}});
async function show(note) {
  const reply = await call("/api/notes", note);
  main.innerHTML = reply.ok
    ? "<ul><li>" + (await reply.json()).join("<li>") + "</ul><input id=text><button id=add onclick='show({text: text.value})'>Add note</button>"
    : "<h1>Welcome</h1><input type=search><button id=enter onclick='askName()'>Sign in</button>";
}
function askName() {
  dialog.innerHTML = "<label>Account <input id=user></label><button id=next onclick='askPassword(user.value)'>Next</button>";
  dialog.showModal();
}
function askPassword(user) {
  dialog.innerHTML = "<input id=secret type=password><button id=go>Continue</button>";
  go.onclick = async () => {
    const reply = await call("/api/login", {user, password: secret.value});
    if (reply.ok) await save((await reply.json()).auth.token).then(() => dialog.close()).then(() => show());
  };
}
show();
</script>`
