package claude

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func TestRequestAndRetry(t *testing.T) {
	for name, try := range map[string]struct {
		statuses     []int
		advice, want string
	}{
		"answered":             {[]int{200}, "", "1 <nil>"},
		"overloaded once":      {[]int{529, 200}, "", "1 <nil>"},
		"limited twice":        {[]int{429, 429}, "", "HTTP 429"},
		"wrong key":            {[]int{401}, "", "HTTP 401"},
		"told not to retry":    {[]int{500}, "false", "HTTP 500"},
		"told to retry anyway": {[]int{400, 200}, "true", "1 <nil>"},
	} {
		t.Run(name, func(t *testing.T) {
			var calls atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				const tools = `"tools":[{"input_schema":{"properties":{"value":{"type":"integer"}},"required":["value"],"type":"object"},"name":"answer"}]`
				body, _ := io.ReadAll(r.Body)
				if r.URL.Path != "/base/v1/messages" || r.Header.Get("Authorization") != "Bearer k" || !strings.Contains(string(body), tools) {
					t.Errorf("%s %v %s", r.URL, r.Header, body)
				}
				w.Header().Set("Retry-After-Ms", "1")
				w.Header().Set("X-Should-Retry", try.advice)
				w.WriteHeader(try.statuses[calls.Add(1)-1])
				fmt.Fprint(w, `{"content":[{"type":"text","text":"Well"},{"type":"tool_use","name":"answer","input":{"value":1}}]}`)
			}))
			defer server.Close()
			t.Setenv(KeyVariable, "k")
			t.Setenv(URLVariable, server.URL+"/base/")
			got := fmt.Sprint(FromEnvironment().Choose(t.Context(), "a", []string{"b", "c"}))
			if !strings.Contains(got, try.want) || int(calls.Load()) != len(try.statuses) {
				t.Errorf("%s after %d calls", got, calls.Load())
			}
		})
	}
}
