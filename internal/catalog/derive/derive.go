// Package derive finds how a template's data follows from the JSON that its page asks for.
//
// Samples alone cannot tell a rule from a coincidence: their rows may happen to be sorted, or all in stock. So the page is shown
// changed replies in a Chromium that reaches no site. What the rule then predicts widens its bounds. What it does not predict
// either corrects the rule, or must lie outside the bounds, or else there is no derivation.
package derive

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"apimemcp/compiler/synth"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/job"
	"apimemcp/runtime/template"
)

// ErrNoCalls is for a page that asks for no JSON.
var ErrNoCalls = errors.New("the page asks for no JSON")

type deriver struct {
	template.Derivation
	engine  *engine.Engine
	samples []*sample
	// otherSites are the hosts, beside the site's own, that the data may depend on.
	otherSites []string
	// pairs are what the script must give.
	pairs []synth.Pair
	// sampled has the texts and numbers that the samples have at each place.
	sampled map[string]map[string]bool
	// bases are what probes vary: a source for each sample, the largest first.
	bases    []probe
	failures []failure
	// closing are the places that will admit only the samples' values.
	closing  map[string]bool
	loads    int
	patience time.Duration
}

// Derive takes the jobs of a template's samples, with what these showed of the page's activity. Its error is the reason for declining.
func Derive(ctx context.Context, e *engine.Engine, jobs []job.Job) (*template.Derivation, error) {
	if err := obstacle(jobs[0]); err != nil {
		return nil, err
	}
	d := &deriver{engine: e, closing: map[string]bool{}}
	for _, work := range jobs {
		began := time.Now()
		s, err := d.record(ctx, work)
		if err != nil {
			return nil, err
		}
		d.samples, d.patience = append(d.samples, s), max(d.patience, 2*time.Second+2*time.Since(began))
	}
	if slices.ContainsFunc(d.varyingParts(), func(name string) bool { return name == "origin" || name == "input" }) {
		return nil, errors.New("the samples are on several sites, or differ in an input that the script reads")
	}
	d.dropOtherSites(ctx)
	for _, find := range []func() error{d.findCalls, d.findAssets, d.findScript} {
		if err := find(); err != nil {
			return nil, err
		}
	}
	if err := d.findMarkup(ctx); err != nil {
		return nil, err
	} else if err := d.prove(ctx); err != nil {
		return nil, err
	}
	return &d.Derivation, ctx.Err()
}

// obstacle says what no page could make up for.
func obstacle(work job.Job) error {
	switch compiled := work.Template; {
	case len(compiled.Steps) > 0 || compiled.Paginate != nil:
		return errors.New("the template has steps or turns pages")
	case compiled.Script.ReadsImages:
		return errors.New("the script reads sizes or layout")
	}
	for _, key := range slices.Sorted(maps.Keys(work.Known.Activity)) {
		role := work.Known.Activity[key]
		if strings.Contains(key, "/") && !strings.HasPrefix(key, "GET ") && role != template.Background && role != template.Ignored {
			return fmt.Errorf("the page asks for %s, and only a GET is safe to repeat", key)
		}
	}
	return nil
}

func (d *deriver) findScript() error {
	var sources []json.RawMessage
	for _, s := range d.samples {
		sources, d.pairs = append(sources, s.source()), append(d.pairs, synth.Pair{Source: s.source(), Output: s.output})
		d.bases = append(d.bases, probe{sample: s, source: s.source()})
	}
	slices.SortStableFunc(d.bases, func(a, b probe) int { return len(b.source) - len(a.source) })
	exact, err := synth.FromJSON(d.pairs)
	if err != nil {
		return err
	}
	d.Script = exact.Script
	return d.findBounds(sources, exact.Lists)
}
