//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"time"

	"apimemcp/internal/testsite"
)

// site puts the run's token into every answer, so that one run's data is wrong for any other.
type site struct {
	*httptest.Server

	mu sync.Mutex
	// orders has the times at which each token was ordered.
	orders map[string][]time.Time
}

const (
	listScript = `[...document.querySelectorAll('li')].map((item) => item.textContent)`
	// show fills the list from a reply. A run that met another's storage would show an item too many.
	show = `<ul></ul><script>
const show = async (reply) => {
  const items = [...await (await reply).json(), ...Object.values(localStorage)];
  localStorage.last = items[0];
  document.querySelector('ul').innerHTML = items.map((item) => '<li>' + item).join('');
};
</script>`
)

func items(token string) []string { return []string{token, "café " + token, token + " last"} }

func newSite() *site {
	s, mux := &site{orders: map[string][]time.Time{}}, http.NewServeMux()
	answer := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(items(r.PathValue("token")))
	}
	mux.HandleFunc("GET /api/{token}", answer)
	mux.HandleFunc("POST /order/{token}", func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.orders[r.PathValue("token")] = append(s.orders[r.PathValue("token")], time.Now())
		s.mu.Unlock()
		// A kill should often fall between a write and its answer.
		time.Sleep(20 * time.Millisecond)
		answer(w, r)
	})
	mux.HandleFunc("GET /served/{token}", func(w http.ResponseWriter, r *http.Request) {
		testsite.WriteHTML(w, "<title>List</title><h1>List</h1><ul><li>"+strings.Join(items(r.PathValue("token")), "<li>")+"</ul>")
	})
	mux.HandleFunc("GET /rendered/{token}", func(w http.ResponseWriter, r *http.Request) {
		testsite.WriteHTML(w, fmt.Sprintf(`%s<script>show(fetch('/api/%s'))</script>`, show, r.PathValue("token")))
	})
	mux.HandleFunc("GET /list/{dataset}/{page}", func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.PathValue("page"))
		list := []byte("<title>List</title>")
		for row := range rowsPerPage {
			list = fmt.Appendf(list, `<li><a href="/rendered/%s">%[1]s</a></li>`, datasetToken(r.PathValue("dataset"), page*rowsPerPage+row))
		}
		if page+1 < datasetPages {
			list = fmt.Appendf(list, `<a rel="next" href="%d">Next</a>`, page+1)
		}
		testsite.WriteHTML(w, string(list))
	})
	mux.HandleFunc("GET /form", func(w http.ResponseWriter, _ *http.Request) {
		testsite.WriteHTML(w, show+`<input id="token"><button id="search" onclick="show(fetch('/api/' + token.value))">Search</button>
<button id="order" onclick="show(fetch('/order/' + token.value, {method: 'POST'}))">Order</button>`)
	})
	s.Server = httptest.NewServer(mux)
	return s
}

func (s *site) ordered(token string) []time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.orders[token]
}
