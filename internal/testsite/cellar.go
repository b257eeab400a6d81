package testsite

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// The login of a Cellar, and the token that it is given.
const CellarUser, CellarPassword, CellarToken = "keeper", "cool-and-dark-9", "t0k3n-5f2a9c81d7e64b30"

// Cellar is a client-rendered application with 23 wines, ten to a page. It has no form element and no link to a wine, keeps its token in local
// storage, reads by POST as it starts, and enforces Trusted Types.
type Cellar struct {
	*Site
	mu     sync.Mutex
	wines  []map[string]any
	writes []string
}

// Writes lists the requests that changed something, or would have.
func (c *Cellar) Writes() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.writes)
}

// NewCellar starts one.
func NewCellar(t testing.TB) *Cellar {
	c := &Cellar{Site: New(t)}
	for i := range 23 {
		name := fmt.Sprint([]string{"Riesling", "Merlot", "Barolo", "Rioja"}[i%4], " from barrel ", i+1)
		c.wines = append(c.wines, map[string]any{"id": i + 1, "name": name, "note": fmt.Sprint("Bottled in ", 1990+i), "locked": false})
	}
	for _, pattern := range []string{"GET /{$}", "GET /wines", "GET /wines/{id}"} {
		c.Mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Security-Policy", "require-trusted-types-for 'script'")
			WriteHTML(w, `<title>Cellar</title><body><script>`+cellarScript+`</script>`)
		})
	}
	c.Mux.HandleFunc("POST /api/session", func(w http.ResponseWriter, r *http.Request) {
		var login struct{ User, Password string }
		if json.NewDecoder(r.Body).Decode(&login) != nil || login.User != CellarUser || login.Password != CellarPassword {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprintf(w, `{"token": %q}`, CellarToken)
	})
	c.api("POST /api/racks/list", false, func(*http.Request, map[string]any) any { return []string{"north"} })
	c.api("GET /api/wines", false, func(r *http.Request, _ map[string]any) any {
		found := slices.DeleteFunc(slices.Clone(c.wines), func(wine map[string]any) bool {
			return !strings.Contains(strings.ToLower(fmt.Sprint(wine["name"])), strings.ToLower(r.FormValue("q")))
		})
		page, _ := strconv.Atoi(r.FormValue("page"))
		found = found[min(len(found), 10*max(page-1, 0)):]
		return map[string]any{"items": found[:min(len(found), 10)]}
	})
	c.api("POST /api/wines", true, func(_ *http.Request, given map[string]any) any {
		given["id"], c.wines = len(c.wines)+1, append(c.wines, given)
		return given
	})
	wine := func(r *http.Request, given map[string]any) any {
		id, _ := strconv.Atoi(r.PathValue("id"))
		if id < 1 || id > len(c.wines) {
			return nil
		}
		maps.Copy(c.wines[id-1], given)
		return map[string]any{"data": c.wines[id-1]}
	}
	c.api("GET /api/wines/{id}", false, wine)
	c.api("PATCH /api/wines/{id}", true, wine)
	c.api("GET /api/wines/{id}/pour", true, wine)
	return c
}

// api answers with 404 where answer gives nil.
func (c *Cellar) api(pattern string, writes bool, answer func(r *http.Request, given map[string]any) any) {
	c.Mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if r.Header.Get("Authorization") != "Bearer "+CellarToken {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		given := map[string]any{}
		_ = json.NewDecoder(r.Body).Decode(&given) // A read has no body.
		if text, _ := json.Marshal(given); writes {
			c.writes = append(c.writes, r.Method+" "+r.URL.Path+" "+string(text))
		}
		w.Header().Set("Content-Type", "application/json")
		value := answer(r, given)
		if value == nil {
			w.WriteHeader(http.StatusNotFound)
		}
		_ = json.NewEncoder(w).Encode(value)
	})
}

const cellarScript = `
const make = (tag, members, ...children) => { const made = Object.assign(document.createElement(tag), members); made.append(...children); return made; };
const button = (label, onclick) => make("button", {onclick}, label);
const field = (label, control) => make("div", {}, make("div", {}, label), control);
const call = async (path, method = "GET", body) => {
  const token = JSON.parse(localStorage.account ?? "{}").token;
  const reply = await fetch("/api/" + path, {method, body: JSON.stringify(body), headers: {Authorization: "Bearer " + token}});
  if (!reply.ok) throw new Error(reply.status);
  return reply.json();
};
const go = (path) => { history.pushState(null, "", path); show(); };
const fill = (...parts) => document.body.replaceChildren(make("nav", {}, make("a", {href: "/wines"}, "Wines")), make("main", {}, ...parts));

function editor(wine, save, ...more) {
  const [name, note, scrap] = [make("input", {value: wine.name ?? ""}), make("textarea", {value: wine.note ?? ""}), make("input", {})];
  fill(make("header", {}, button("Save", () => name.value !== "refused" && save({name: name.value, note: note.value})), ...more),
    make("section", {}, field("Called", name), field("Remarks", note), field("Scrap paper", scrap)));
}

async function show() {
  if (!localStorage.account) {
    const [user, password] = [make("input", {placeholder: "User"}), make("input", {type: "password"})];
    return document.body.replaceChildren(make("h1", {}, "Sign in"), user, password, button("Sign in", async () => {
      localStorage.account = JSON.stringify(await call("session", "POST", {user: user.value, password: password.value}));
      go("/wines");
    }));
  }
  await call("racks/list", "POST", {});
  const id = location.pathname.split("/")[2];
  if (id === "new") return editor({}, async (given) => go("/wines/" + (await call("wines", "POST", given)).id));
  if (id) {
    const {data} = await call("wines/" + id), change = (given) => call("wines/" + id, "PATCH", given).then(show);
    return editor(data, change, button(data.locked ? "Unlock" : "Lock", () => change({locked: !data.locked})),
      button("Start pouring", () => call("wines/" + id + "/pour")));
  }
  const rows = make("div", {});
  const list = async (query) => rows.replaceChildren(...(await call("wines?limit=10" + query)).items.map((wine) =>
    make("div", {className: "wine", style: "cursor: pointer", onclick: () => go("/wines/" + wine.id)}, make("b", {}, wine.name), make("p", {}, wine.note))));
  const search = make("input", {placeholder: "Search", onchange: () => list("&q=" + encodeURIComponent(search.value))});
  fill(make("h1", {}, "Wines"), search, button("New wine", () => go("/wines/new")), rows);
  await list("");
}
show();`
