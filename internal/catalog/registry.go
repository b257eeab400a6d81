package catalog

import (
	"context"
	"errors"
	"slices"
	"time"

	"apimemcp/compiler"
	"apimemcp/internal/catalog/registry"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

const (
	// maxOffers bounds the registry's entries in one reply.
	maxOffers      = 50
	compileTimeout = 10 * time.Second
)

// Addition asks for a template of the community registry.
type Addition struct {
	// Domain is a site's host, or any URL on it.
	Domain string
	// ID chooses among the site's templates. Empty means the one with the longest pattern.
	ID string
	// Force replaces a template of the user's that has the same id.
	Force bool
}

// Added is the outcome of an Addition, as far as it came.
type Added struct {
	// Registered is nil if it failed.
	*Registered
	ID           string           `json:"templateId"`
	IsRegistered bool             `json:"registered"`
	OtherMatches []registry.Offer `json:"otherMatches,omitempty"`
}

// AddFromRegistry registers a site's template from the registry, confined. Nothing of it is run.
func (s *Service) AddFromRegistry(ctx context.Context, addition Addition) (added Added, err error) {
	if err := s.OwnerOnly("change templates"); err != nil {
		return added, err
	}
	host, err := compiler.NormalizeDomain(addition.Domain)
	if err != nil {
		return added, fault.New(fault.InvalidInput, "%w", err)
	}
	client, offers, err := s.offers(ctx)
	if err != nil {
		return added, err
	}
	offer, others := registry.Choose(offers, host, addition.ID)
	added.OtherMatches = others[:min(len(others), maxOffers)]
	switch {
	case offer == nil && addition.ID != "":
		return added, fault.New(fault.NoTemplate, "The registry at %s has no template %.100q for %s.", client, addition.ID, host)
	case offer == nil:
		return added, fault.New(fault.NoTemplate, "The registry at %s has no template for %s. Inspect the page and register one.", client, host)
	}
	added.ID = offer.ID
	fetched, err := client.Fetch(ctx, *offer, host)
	if err != nil {
		return added, err
	}
	registration := Registration{ID: offer.ID, Source: &fetched.Source, Steps: fetched.Steps, Settings: fetched.Settings, Existing: Refuse, offer: offer}
	if addition.Force {
		registration.Existing = Replace
	}
	if err = s.compilesInTime(ctx, registration); err == nil {
		added.Registered, err = s.Register(ctx, registration)
	}
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		refusal.Script = "registry/" + offer.ID + ".js"
	}
	added.IsRegistered = err == nil
	return added, err
}

// compilesInTime keeps a script that is made to stall the compiler from holding the workspace's lock.
func (s *Service) compilesInTime(ctx context.Context, registration Registration) error {
	done := make(chan error, 1)
	go func() {
		_, err := registration.apply(s.Workspace.Load)
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-time.After(compileTimeout):
		return fault.New(fault.Timeout, "The registry's %q is refused: it did not compile within %v.", registration.ID, compileTimeout)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Offered is a list of the registry's templates.
type Offered struct {
	Registry  string           `json:"registry"`
	Templates []registry.Offer `json:"templates"`
	// Total also counts the matches that were left out.
	Total int `json:"total"`
}

// SearchRegistry is List for the registry.
func (s *Service) SearchRegistry(ctx context.Context, query string) (Offered, error) {
	client, offers, err := s.offers(ctx)
	if err != nil {
		return Offered{}, err
	}
	type scored struct {
		registry.Offer
		score int
	}
	var matches []scored
	wanted := words(query)
	for _, offer := range offers {
		settings := template.Settings{
			ID: offer.ID, Domain: offer.Domain, Description: offer.Description, URLPattern: offer.URLPattern, FixedTargetURL: offer.FixedTargetURL,
		}
		if score := relevance(&workspace.Entry{Settings: settings}, wanted); score > 0 || len(wanted) == 0 {
			matches = append(matches, scored{offer, score})
		}
	}
	slices.SortStableFunc(matches, func(a, b scored) int { return b.score - a.score })
	offered := Offered{Registry: client.String(), Templates: []registry.Offer{}, Total: len(matches)}
	for _, match := range matches[:min(len(matches), maxOffers)] {
		offered.Templates = append(offered.Templates, match.Offer)
	}
	return offered, nil
}

func (s *Service) offers(ctx context.Context) (*registry.Client, []registry.Offer, error) {
	client, err := registry.Open(s.Engine.Web, s.Config.Registry)
	if err != nil {
		return nil, nil, err
	}
	offers, err := client.Offers(ctx)
	return client, offers, err
}
