package release

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"
)

func serveAnswer(t *testing.T, answer string) (address string, asked *atomic.Int32) {
	asked = new(atomic.Int32)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		asked.Add(1)
		_, _ = io.WriteString(w, answer)
	}))
	t.Cleanup(site.Close)
	return site.URL, asked
}

func TestOnlyALaterReleaseIsAnUpdate(t *testing.T) {
	for answer, want := range map[string]bool{
		`{"tag_name":"v1.10.0"}`:     true,
		`{"tag_name":"2.0.0"}`:       true,
		`{"tag_name":"v1.9.0"}`:      false,
		`{"tag_name":"v1.9.0-rc.1"}`: false,
		`{"tag_name":"nightly"}`:     false,
		`{"message":"Not Found"}`:    false,
		`<h1>Bad gateway</h1>`:       false,
	} {
		address, _ := serveAnswer(t, answer)
		if got := (&watch{address: address, current: "1.9.0"}).newer(time.Now()); got != want {
			t.Errorf("%s: %v, want %v", answer, got, want)
		}
	}
}

func TestTheAddressIsAskedOnceADay(t *testing.T) {
	address, asked := serveAnswer(t, `{"tag_name":"v2.0.0"}`)
	w, now := &watch{address: address, current: "1.0.0"}, time.Now()
	for _, after := range []time.Duration{0, time.Hour, 25 * time.Hour} {
		if !w.newer(now.Add(after)) {
			t.Errorf("no update after %v", after)
		}
	}
	if asked.Load() != 2 {
		t.Errorf("asked %d times, want 2", asked.Load())
	}
}
