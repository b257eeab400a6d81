package notify

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"apimemcp/runtime/template"
)

// service is what a chat service asks beyond {message, timestamp}. The zero value asks nothing.
type service struct {
	name    string
	domains []string
	// maxLength is in UTF-16 units, after escaping: the strictest reading of "characters".
	maxLength int
	escapes   map[rune]string
	address   func(target *url.URL)
	extend    func(payload map[string]any, message string)
	// complaint finds the service's own word for a refusal. Other replies are never quoted,
	// since error pages tend to repeat the path.
	complaint *regexp.Regexp
}

// Slack reads mentions and links between angle brackets. It leaves a bare @name alone
// unless link_names is set.
var slackEscapes = map[rune]string{'&': "&amp;", '<': "&lt;", '>': "&gt;"}

func serviceAt(target *url.URL) service {
	for _, known := range []service{{
		name: "Slack", domains: []string{"hooks.slack.com", "hooks.slack-gov.com"}, maxLength: 40_000, escapes: slackEscapes,
		extend: func(payload map[string]any, message string) {
			payload["text"] = escape(message, slackEscapes)
		},
		complaint: regexp.MustCompile(`^(?:\{"ok":false,"error":")?([a-z_]+)(?:$|")`),
	}, {
		name: "Discord", domains: []string{"discord.com", "discordapp.com"}, maxLength: 2000, address: addressDiscord,
		extend: func(payload map[string]any, message string) {
			payload["content"], payload["allowed_mentions"] = message, map[string][]string{"parse": {}}
		},
		complaint: regexp.MustCompile(`"message": ?"([\w .,']{1,200})"`),
	}} {
		if slices.ContainsFunc(known.domains, func(domain string) bool { return template.Covers(domain, target.Hostname()) }) {
			return known
		}
	}
	return service{}
}

func addressDiscord(target *url.URL) {
	// The Slack-compatible form of the endpoint has no way to silence mentions.
	target.Path = strings.TrimSuffix(strings.TrimSuffix(target.Path, "/"), "/slack")
	// Without wait, Discord reports success even for a message that it did not save.
	query := target.Query()
	query.Set("wait", "true")
	target.RawQuery = query.Encode()
}

func escape(message string, escapes map[rune]string) string {
	var pairs []string
	for r, escaped := range escapes {
		pairs = append(pairs, string(r), escaped)
	}
	return strings.NewReplacer(pairs...).Replace(message)
}

// fit ends a message with an ellipsis where the service would refuse or cut it.
func (s service) fit(message string) string {
	if s.maxLength == 0 {
		return message
	}
	var length, cut int
	for i, r := range message {
		if length < s.maxLength {
			cut = i
		}
		if length += max(utf16.RuneLen(r), len(s.escapes[r])); length > s.maxLength {
			return message[:cut] + "…"
		}
	}
	return message
}

func (s service) quote(reply []byte) string {
	if s.complaint != nil {
		if found := s.complaint.FindSubmatch(reply); found != nil {
			return " (" + string(found[1]) + ")"
		}
	}
	return ""
}
