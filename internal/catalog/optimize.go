package catalog

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"apimemcp/compiler"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/auto"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Optimized says whether a template can do without a browser, and why.
type Optimized struct {
	Success    bool   `json:"success"`
	TemplateID string `json:"templateId"`
	// Optimized is set if a profile was stored.
	Optimized bool            `json:"optimized"`
	Engine    template.Engine `json:"engine"`
	Verdict   engine.Verdict  `json:"verdict"`
	Summary   string          `json:"summary"`
	// Samples is empty if the script alone decided.
	Samples []engine.Comparison `json:"samples,omitempty"`
}

// Optimize runs both engines on the template's samples and on urls. If they agree it stores
// a profile and switches the template to the auto engine.
func (s *Service) Optimize(ctx context.Context, id string, urls []string) (*Optimized, error) {
	if err := s.OwnerOnly("change templates"); err != nil {
		return nil, err
	}
	stored, err := s.Load(id)
	if err != nil {
		return nil, err
	}
	optimized := &Optimized{Success: true, TemplateID: id, Engine: cmp.Or(stored.Engine, template.Browser), Verdict: engine.NeedsBrowser}
	if stored.Engine == template.Requests {
		return nil, fault.New(fault.InvalidInput, "Template %q makes plain requests, so it never starts a browser.", id)
	}
	if stored.Engine == template.Static {
		return nil, fault.New(fault.InvalidInput, "Template %q is static, so it never starts a browser. Register it with engine auto to have it guarded.", id)
	}
	// A script that only Chromium can run may still read what the page's JSON has.
	hasPages := len(urls)+len(stored.SampleURLs) > 0 || stored.FixedTargetURL != ""
	if obstacle := engine.Obstacle(stored); obstacle != "" && (stored.MayWrite() || !hasPages) {
		optimized.Summary = "It stays in Chromium: " + obstacle
		return optimized, nil
	}
	candidate := *stored
	candidate.Engine = template.Auto
	// A derivation is made afresh, from all samples.
	if profile := s.lessons.Recall(stored).Profile; stored.Engine == template.Auto && profile.Derivation == nil {
		candidate.Profile = profile
	}
	requests, err := s.samplesFor(&candidate, urls)
	if err != nil {
		return nil, err
	}
	tried := s.orFromJSON(ctx, s.RunSamples(ctx, &candidate, requests, true))
	if ctx.Err() != nil {
		return nil, fault.New(fault.Cancelled, "The optimization was cancelled; nothing was written.")
	}
	for _, sample := range tried.Samples {
		optimized.Samples = append(optimized.Samples, *sample.Comparison)
	}
	_, optimized.Verdict = tried.prove()
	optimized.Optimized, optimized.Summary = optimized.Verdict == engine.Agrees, tried.advice()[0]
	if !optimized.Optimized && (optimized.Verdict != engine.Differs || stored.Engine != template.Auto) {
		return optimized, nil
	}
	optimized.Engine = template.Auto
	if err := s.Workspace.Update(func(tx *workspace.Tx) error { return cmp.Or(storeProof(tx, stored, tried), s.sealStaged(tx, id)) }); err != nil {
		return nil, err
	}
	s.Hooks.Stored(id)
	return optimized, s.lessons.Forget(id)
}

// samplesFor is every page that a proof must hold on.
func (s *Service) samplesFor(compiled *template.Template, given []string) ([]engine.Request, error) {
	if len(given) > compiler.MaxSampleURLs {
		return nil, fault.New(fault.InvalidInput, "Give at most %d sample URLs.", compiler.MaxSampleURLs)
	}
	for _, raw := range given {
		if _, err := web.ParseURL(raw); err != nil {
			return nil, err
		}
	}
	seen := map[string]bool{}
	urls := slices.DeleteFunc(slices.Concat(given, compiled.SampleURLs), func(url string) bool {
		repeated := seen[url]
		seen[url] = true
		return repeated
	})
	requests := s.OrFixedTarget(compiled, SamplesOf(compiled, urls))
	if requests == nil {
		return nil, fault.New(fault.InvalidInput, "Template %q has no sampleUrls. Name some typical pages.", compiled.ID)
	}
	return withDemotingPage(compiled, requests), nil
}

// withDemotingPage adds the page on which the engines once disagreed, or other samples
// would quietly undo the demotion.
func withDemotingPage(compiled *template.Template, requests []engine.Request) []engine.Request {
	demoted := auto.Initial(compiled).Profile.Demoted
	if demoted == nil || demoted.URL == "" || slices.ContainsFunc(requests, func(request engine.Request) bool { return request.URL == demoted.URL }) {
		return requests
	}
	return append(requests, SamplesOf(compiled, []string{demoted.URL})...)
}

// demotion is the profile that keeps a stored template in Chromium, or nil.
func (s *Service) demotion(stored *template.Template) *template.Profile {
	if stored == nil || stored.Engine != template.Auto {
		return nil
	}
	if profile := s.lessons.Recall(stored).Profile; profile.Demoted != nil {
		return profile
	}
	return nil
}

func storeProof(tx *workspace.Tx, stored *template.Template, tried Trial) error {
	entry, source, err := tx.Load(stored.ID)
	if err != nil {
		return Missing(stored.ID, err)
	}
	now, _, err := CompileStored(entry, source)
	if err == nil {
		now, _ = linkStored(now, tx.Load)
	}
	if now == nil || now.Script != stored.Script || !reflect.DeepEqual(now.Settings, stored.Settings) {
		return fault.New(fault.InvalidInput, "Template %q was changed while its samples ran. Optimize it again.", stored.ID)
	}
	entry.Engine = template.Auto
	// The samples stay, for check to audit, unless they failed or hold a secret.
	for i, sample := range tried.Samples {
		url := tried.requests[i].URL
		if sample.Success && !sample.UsedSecrets && url != "" && !slices.Contains(entry.SampleURLs, url) && len(entry.SampleURLs) < compiler.MaxSampleURLs {
			entry.SampleURLs = append(entry.SampleURLs, url)
		}
	}
	tried.recordIn(entry)
	return Store(tx, entry, source)
}

// decisive is the comparison that speaks for the trial: a disagreement if there is one,
// else an agreement, which after a demotion must be on the page that caused it. It is nil
// if the engines were not compared.
func (t Trial) decisive() *engine.Comparison {
	demoted := auto.Initial(t.compiled).Profile.Demoted
	for _, verdict := range []engine.Verdict{engine.Differs, engine.Agrees, engine.NeedsBrowser, engine.Inconclusive} {
		for _, sample := range t.Samples {
			if sample.Comparison != nil && sample.Comparison.Verdict == verdict &&
				(demoted == nil || verdict == engine.Differs || sample.Comparison.URL == demoted.URL) {
				return sample.Comparison
			}
		}
	}
	return nil
}

// prove returns the profile that the samples justify, which is the one that they started from if they showed nothing.
func (t Trial) prove() (*template.Profile, engine.Verdict) {
	decisive := cmp.Or(t.decisive(), &engine.Comparison{Verdict: engine.Inconclusive})
	switch decisive.Verdict {
	case engine.Differs:
		return decisive.Demotion(), engine.Differs
	case engine.Agrees:
		profile := auto.Initial(t.compiled).Profile
		if profile.Demoted != nil {
			profile = &template.Profile{}
		}
		for _, sample := range t.Samples {
			if sample.Comparison.Verdict == engine.Agrees {
				profile = auto.Agreed(profile, sample.Comparison.Evidence)
			}
		}
		return profile, engine.Agrees
	default:
		return t.compiled.Profile, decisive.Verdict
	}
}

// advice tells the author what the comparison of the engines means for the template.
func (t Trial) advice() []string {
	decisive, isAuto := t.decisive(), t.compiled.Engine == template.Auto
	agreeing := 0
	for _, sample := range t.Samples {
		if sample.Comparison != nil && sample.Comparison.Verdict == engine.Agrees {
			agreeing++
		}
	}
	switch {
	case decisive == nil && isAuto && engine.Obstacle(t.compiled) == "" && t.compiled.Profile == nil:
		return []string{"With no sampleUrls it starts in Chromium, and drops the browser for pages like those on which both engines agree."}
	case decisive == nil && isAuto && t.compiled.Profile != nil && t.compiled.Profile.Demoted != nil:
		return []string{
			"It stays in Chromium, since the page on which the engines disagreed was not compared again. To start afresh, register it with engine browser first.",
		}
	case decisive != nil && !isAuto && decisive.Verdict != engine.Agrees && t.mayDerive():
		return []string{fmt.Sprintf("The page asks for its data after it has loaded. If that is JSON, engine auto may do without the browser: "+
			"call optimize_template, or run `apimemcp optimize %s`.", t.compiled.ID)}
	case decisive == nil || (!isAuto && decisive.Verdict != engine.Agrees):
		return nil
	case !isAuto:
		return []string{fmt.Sprintf("Both engines agreed on %d of %d samples, so engine auto would make it many times faster: "+
			"call optimize_template, or run `apimemcp optimize %s`.", agreeing, len(t.Samples), t.compiled.ID)}
	case decisive.Verdict == engine.Agrees && t.derivation() != nil:
		return []string{fmt.Sprintf("The page's JSON gave Chromium's data on %d of %d samples. Pages like them now run without a browser.", agreeing, len(t.Samples))}
	case decisive.Verdict == engine.Agrees:
		return []string{fmt.Sprintf("Both engines agreed on %d of %d samples. Pages like them now run without a browser.", agreeing, len(t.Samples))}
	case t.declined != "":
		return []string{fmt.Sprintf("It stays in Chromium. On %s: %s. The page's JSON cannot stand in, since %s.",
			decisive.URL, strings.TrimSuffix(decisive.Reason, "."), t.declined)}
	case decisive.Verdict == engine.Inconclusive:
		return []string{fmt.Sprintf("Inconclusive, so nothing was learned. On %s: %s", decisive.URL, decisive.Reason)}
	default:
		return []string{fmt.Sprintf("It stays in Chromium. On %s: %s", decisive.URL, decisive.Reason)}
	}
}
