package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"net"
	"net/url"

	"github.com/tidwall/gjson"
	"golang.org/x/net/publicsuffix"

	"apimemcp/compiler"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Template is an offer's content, not yet compiled.
type Template struct {
	Settings template.Settings
	Source   string
	Steps    json.RawMessage
}

// Fetch reads an offer's file, for a user who asked for a template for host.
func (c *Client) Fetch(ctx context.Context, offer Offer, host string) (*Template, error) {
	if err := compiler.CheckID(offer.ID); err != nil {
		return nil, fault.New(fault.InvalidInput, "The registry's entry is refused: its id %q cannot name a template.", offer.ID)
	}
	if err := checkDomain(offer, host); err != nil {
		return nil, err
	}
	fetched := &Template{Settings: template.Settings{Domain: offer.Domain}}
	for _, setting := range fetched.Settings.All() {
		if value := gjson.Get(offer.entry, setting.Name); value.Exists() && setting.Tag.Get("registry") != "" {
			if err := json.Unmarshal([]byte(value.Raw), setting.Value.Addr().Interface()); err != nil {
				return nil, fault.New(fault.InvalidInput, "The registry's %q is refused: its %s has the wrong type: %w.", offer.ID, setting.Name, err)
			}
		}
	}
	start := fetched.Settings.FixedTargetURL
	var err error
	switch offer.Kind {
	case "", "extraction":
		fetched.Source, err = c.read(ctx, offer.ID+".js", maxTemplateBytes)
	case "action-sequence":
		var file compiler.StepsFile
		file, err = c.readSteps(ctx, offer.ID+".json")
		start = cmp.Or(file.StartURL, start)
		fetched.Source, fetched.Steps = file.Script, file.Steps
		fetched.Settings.FixedTargetURL = start
	default:
		err = fault.New(fault.Unsupported, "The registry's %q is of kind %q, which cannot be added.", offer.ID, offer.Kind)
	}
	if err != nil {
		return nil, err
	}
	if target, err := web.ParseURL(start); start != "" && (err != nil || !template.Covers(offer.Domain, target.Hostname())) {
		return nil, fault.New(fault.Denied, "The registry's %q is refused: it starts at %.200q, outside its domain %s.", offer.ID, template.RedactURL(start),
			offer.Domain)
	}
	return fetched, nil
}

func (c *Client) readSteps(ctx context.Context, name string) (compiler.StepsFile, error) {
	text, err := c.read(ctx, name, maxTemplateBytes)
	if err != nil {
		return compiler.StepsFile{}, err
	}
	file, err := compiler.ParseStepsFile(text)
	if err != nil {
		return file, fault.New(fault.InvalidInput, "The registry's %s is refused: %w", name, err)
	}
	return file, nil
}

// checkDomain refuses a domain that would open up more than the site that the user asked for.
func checkDomain(offer Offer, host string) error {
	addr, _ := web.LiteralAddr(&url.URL{Host: net.JoinHostPort(offer.Domain, "80")})
	suffix, _ := publicsuffix.PublicSuffix(offer.Domain)
	if offer.Domain != host && (web.IsPrivate(addr) || suffix == offer.Domain) {
		return fault.New(fault.Denied, "The registry's %q is refused: its domain %s is private or shared by unrelated sites, and you asked for %s.", offer.ID,
			offer.Domain, host)
	}
	return nil
}
