package template

import (
	"net/url"
	"regexp"
)

// Redacted stands in for a secret.
const Redacted = "REDACTED"

var (
	userInfo  = regexp.MustCompile(`(?i)^(\s*(?:https?:[/\\]*|[a-z][a-z0-9+.-]*://))[^/?#]*@`)
	parameter = regexp.MustCompile(`([?&#;])([^?&#;=]+)=([^&#;]+)`)
)

// RedactURL hides a URL's user and password and the values of parameters named like secrets.
// It works on the text, so a URL that does not parse can be shown in an error too.
func RedactURL(raw string) string {
	return parameter.ReplaceAllStringFunc(userInfo.ReplaceAllString(raw, "$1"), func(pair string) string {
		parts := parameter.FindStringSubmatch(pair)
		name, err := url.QueryUnescape(parts[2])
		if err == nil && !IsSecretName(name) {
			return pair
		}
		return parts[1] + parts[2] + "=" + Redacted
	})
}
