package notify

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/web"
)

const (
	plainURL   = "http://hooks.test/in/CANARY?code=CANARY"
	slackURL   = "http://hooks.slack.com/services/T0/B0/CANARY"
	discordURL = "http://discord.com/api/webhooks/1/CANARY"
)

type posted struct {
	*http.Request
	body map[string]any
}

// send posts through a loopback proxy that answers for every host, with each reply in turn.
func send(ctx context.Context, t *testing.T, rawURL, message string, replies ...http.HandlerFunc) (posts []posted, warning string, err error) {
	t.Helper()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		post := posted{Request: r}
		if data, _ := io.ReadAll(r.Body); json.Unmarshal(data, &post.body) != nil {
			t.Errorf("the body is not JSON: %q", data)
		}
		if posts = append(posts, post); len(posts) <= len(replies) {
			replies[len(posts)-1](w, r)
		}
	}))
	client := web.NewClient()
	webhook, err := Parse(rawURL)
	if err == nil {
		webhook.Proxy, _ = url.Parse(proxy.URL)
		warning, err = webhook.Send(ctx, client, message)
	}
	client.Close()
	proxy.Close()
	if strings.Contains(fmt.Sprint(warning, err), "CANARY") {
		t.Errorf("the secret is shown: %s %v", warning, err)
	}
	return posts, warning, err
}

func reply(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestEachServiceGetsItsPayload(t *testing.T) {
	const message = "<!channel> @everyone 茶 & \"cake\"\n"
	discord := map[string]string{"content": message, "allowed_mentions": "map[parse:[]]"}
	for _, c := range []struct {
		url, uri string
		extra    map[string]string
	}{
		{plainURL, "/in/CANARY?code=CANARY", nil},
		{"http://notdiscord.com/slack", "/slack", nil},
		{slackURL, "/services/T0/B0/CANARY", map[string]string{"text": "&lt;!channel&gt; @everyone 茶 &amp; \"cake\"\n"}},
		{discordURL, "/api/webhooks/1/CANARY?wait=true", discord},
		{" HTTP://PTB.DiscordApp.com/api/webhooks/1/CANARY/slack?thread_id=7&wait=false\n", "/api/webhooks/1/CANARY?thread_id=7&wait=true", discord},
	} {
		posts, warning, err := send(t.Context(), t, c.url, message)
		if err != nil || warning != "" || len(posts) != 1 {
			t.Fatalf("%s: %d posts, %q, %v", c.url, len(posts), warning, err)
		}
		post, got, want := posts[0], map[string]string{}, map[string]string{"message": message}
		for key, value := range post.body {
			got[key] = fmt.Sprint(value)
		}
		if _, err := time.Parse("2006-01-02T15:04:05.000Z", got["timestamp"]); err != nil {
			t.Error(err)
		}
		delete(got, "timestamp")
		if maps.Copy(want, c.extra); !maps.Equal(got, want) {
			t.Errorf("%s:\n got %q\nwant %q", c.url, got, want)
		}
		if post.Method != http.MethodPost || post.URL.RequestURI() != c.uri || post.Header.Get("Content-Type") != "application/json" ||
			post.UserAgent() != "apimemcp" {
			t.Errorf("%s: %s %s %v", c.url, post.Method, post.URL, post.Header)
		}
	}
}

func TestLongMessagesAreCutToFit(t *testing.T) {
	for _, c := range []struct{ url, key, message, want string }{
		{discordURL, "content", strings.Repeat("茶", 2000), strings.Repeat("茶", 2000)},
		{discordURL, "content", strings.Repeat("茶", 2001), strings.Repeat("茶", 1999) + "…"},
		{discordURL, "content", strings.Repeat("🍵", 1001), strings.Repeat("🍵", 999) + "…"},
		{slackURL, "text", strings.Repeat("&", 8001), strings.Repeat("&amp;", 7999) + "…"},
		{plainURL, "message", strings.Repeat("a", 50_000), strings.Repeat("a", 50_000)},
	} {
		posts, warning, err := send(t.Context(), t, c.url, c.message)
		if err != nil {
			t.Fatal(err)
		}
		if got := posts[0].body[c.key].(string); got != c.want || (warning != "") != strings.HasSuffix(c.want, "…") {
			t.Errorf("%s: got %d bytes, want %d; warning %q", c.url, len(got), len(c.want), warning)
		}
	}
}

func TestFailures(t *testing.T) {
	busy := reply(429, "", "Retry-After", "1")
	for name, c := range map[string]struct {
		url, message string
		replies      []http.HandlerFunc
		code         fault.Code
		phrase       string
	}{
		"302":               {plainURL, "m", []http.HandlerFunc{reply(302, "", "Location", "/in/CANARY/")}, fault.HTTP, "HTTP 302"},
		"307":               {plainURL, "m", []http.HandlerFunc{reply(307, "", "Location", "/other")}, fault.HTTP, "not followed"},
		"echoed path":       {plainURL, "m", []http.HandlerFunc{reply(404, "Cannot POST /in/CANARY")}, fault.HTTP, "http://hooks.test answered HTTP 404."},
		"Slack's reason":    {slackURL, "m", []http.HandlerFunc{reply(410, "channel_is_archived")}, fault.HTTP, "410 (channel_is_archived)"},
		"Discord's reason":  {discordURL, "m", []http.HandlerFunc{reply(404, `{"message": "Unknown Webhook", "code": 10015}`)}, fault.HTTP, "404 (Unknown Webhook)"},
		"500 may be posted": {plainURL, "m", []http.HandlerFunc{reply(500, "", "Retry-After", "1")}, fault.HTTP, "HTTP 500"},
		"long pause":        {plainURL, "m", []http.HandlerFunc{reply(429, "", "Retry-After", "600")}, fault.HTTP, "10m"},
		"busy twice":        {plainURL, "m", []http.HandlerFunc{busy, busy}, fault.HTTP, "HTTP 429"},
		"busy once":         {plainURL, "m", []http.HandlerFunc{busy, reply(204, "")}, "", "<nil>"},
		"hung up": {
			plainURL, "m", []http.HandlerFunc{func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }}, fault.Network, "http://hooks.test:",
		},
		"no scheme": {"hooks.test/CANARY", "m", nil, fault.InvalidInput, "http://"},
		"blank":     {plainURL, " \n", nil, fault.InvalidInput, "empty"},
		"huge":      {plainURL, strings.Repeat("a", MaxMessageBytes+1), nil, fault.TooLarge, "1 MB"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			posts, _, err := send(t.Context(), t, c.url, c.message, c.replies...)
			if len(posts) != len(c.replies) || fault.CodeOf(err) != c.code || !strings.Contains(fmt.Sprint(err), c.phrase) {
				t.Errorf("%d posts, %s: %v", len(posts), fault.CodeOf(err), err)
			}
		})
	}
}

func TestSilenceIsNotDelivery(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	_, _, err := send(ctx, t, plainURL, "m", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	if fault.CodeOf(err) != fault.Timeout || !strings.Contains(err.Error(), "may have arrived") {
		t.Error(err)
	}
}

func TestALoginInTheURLIsSent(t *testing.T) {
	posts, _, _ := send(t.Context(), t, "http://me:CANARY@hooks.test/in", "m", reply(401, ""))
	if user, password, _ := posts[0].BasicAuth(); user != "me" || password != "CANARY" {
		t.Errorf("got %v", posts[0].Header)
	}
}
