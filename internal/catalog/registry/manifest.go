package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/compiler"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// Offer is a template that a registry lists.
type Offer struct {
	ID string `json:"templateId"`
	// Domain is normalised.
	Domain         string `json:"domainPattern"`
	Description    string `json:"description,omitempty"`
	URLPattern     string `json:"urlPattern,omitempty"`
	FixedTargetURL string `json:"fixedTargetUrl,omitempty"`
	Kind           string `json:"kind,omitempty"`
	ContributedBy  string `json:"contributedBy,omitempty"`

	// entry is the manifest's JSON for it.
	entry string
}

// Offers lists the manifest's entries in its order, but for those that name no usable domain.
func (c *Client) Offers(ctx context.Context) ([]Offer, error) {
	text, err := c.read(ctx, manifestName, maxManifestBytes)
	if err != nil {
		return nil, err
	}
	manifest := gjson.Parse(text)
	if !json.Valid([]byte(text)) || !manifest.IsObject() {
		return nil, fault.New(fault.InvalidInput, "%s is not a registry: its %s is not a JSON object. Check --registry or APIMEMCP_REGISTRY.", c, manifestName)
	}
	var offers []Offer
	for key, entry := range manifest.ForEach {
		// These are shown to people and models before the compiler has seen them.
		field := func(name string) string {
			return fmt.Sprintf("%.200s", strings.Join(strings.Fields(entry.Get(name).Str), " "))
		}
		if domain, err := compiler.NormalizeDomain(entry.Get("domainPattern").Str); err == nil {
			offers = append(offers, Offer{
				ID: cmp.Or(field("templateId"), fmt.Sprintf("%.200s", key.Str)), Domain: domain, Description: field("description"),
				URLPattern: field("urlPattern"), FixedTargetURL: field("fixedTargetUrl"), Kind: field("kind"), ContributedBy: field("contributedBy"),
				entry: entry.Raw,
			})
		}
	}
	return offers, nil
}

// Choose picks the offer with the longest domain that covers host, the first on a tie, or else
// the one with this id. The others are the site's remaining offers, its subdomains' too.
func Choose(offers []Offer, host, id string) (chosen *Offer, others []Offer) {
	fit := func(offer Offer) int {
		if template.Covers(offer.Domain, host) {
			return len(offer.Domain)
		}
		return 0
	}
	for _, offer := range offers {
		if fit(offer) > 0 || template.Covers(host, offer.Domain) {
			others = append(others, offer)
		}
	}
	slices.SortStableFunc(others, func(a, b Offer) int { return fit(b) - fit(a) })
	at := slices.IndexFunc(others, func(offer Offer) bool { return offer.ID == id || (id == "" && fit(offer) > 0) })
	if at < 0 {
		return nil, others
	}
	chosen = new(others[at])
	return chosen, slices.Delete(others, at, at+1)
}
