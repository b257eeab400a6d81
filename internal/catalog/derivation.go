package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"apimemcp/internal/catalog/derive"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/job"
	"apimemcp/runtime/template"
)

// orFromJSON returns a trial of a derivation from the page's JSON, if the static engine will not do and that gives Chromium's data.
// Otherwise it returns the same trial, with the reason.
func (s *Service) orFromJSON(ctx context.Context, tried Trial) Trial {
	_, verdict := tried.prove()
	isProved := verdict == engine.Agrees && (tried.derivation() == nil || tried.objection() == nil)
	if isProved || tried.compiled.Engine != template.Auto || len(tried.Samples) == 0 || tried.failure() != nil || !tried.asksForData() {
		return tried
	}
	derivation, err := s.derive(ctx, tried)
	if err == nil {
		candidate := *tried.compiled
		candidate.Profile = &template.Profile{Derivation: derivation}
		// So far Chromium has seen only what our HTTP client was served.
		live := s.RunSamples(ctx, &candidate, tried.requests, true)
		if err = live.objection(); err == nil {
			return live
		}
	}
	if !errors.Is(err, derive.ErrNoCalls) {
		tried.declined = strings.TrimSuffix(err.Error(), ".")
	}
	return tried
}

func (s *Service) derive(ctx context.Context, tried Trial) (*template.Derivation, error) {
	var jobs []job.Job
	for i, sample := range tried.Samples {
		if sample.UsedSecrets {
			return nil, errors.New("the samples use a login or another secret")
		}
		work, err := s.Engine.JobFor(tried.compiled, tried.requests[i])
		if err != nil {
			return nil, err
		}
		work.Known = *tried.known(false)
		jobs = append(jobs, work)
	}
	return derive.Derive(ctx, s.Engine, jobs)
}

// asksForData reports whether a sample's page made a request of its own, beside good data.
func (t Trial) asksForData() bool {
	if known := t.known(false).Merge(t.known(true)); known != nil {
		for key := range known.Activity {
			if strings.Contains(key, "/") {
				return true
			}
		}
	}
	return false
}

// mayDerive is a guess that costs no request.
func (t Trial) mayDerive() bool {
	return t.failure() == nil && t.known(true) == nil && t.asksForData() && len(t.compiled.Steps) == 0 && t.compiled.Paginate == nil
}

func (t Trial) derivation() *template.Derivation {
	if t.compiled.Profile == nil {
		return nil
	}
	return t.compiled.Profile.Derivation
}

// objection says why the trial does not prove its derivation, which must give the data of every sample that has any.
func (t Trial) objection() error {
	at := slices.IndexFunc(t.Samples, func(sample Sample) bool {
		return sample.Comparison.Verdict != engine.Agrees && (sample.Comparison.Verdict != engine.Inconclusive || !sample.FoundNothing)
	})
	if _, verdict := t.prove(); at < 0 && verdict == engine.Agrees {
		return nil
	}
	compared := t.Samples[max(at, 0)].Comparison
	return fmt.Errorf("on %s, %s", compared.URL, compared.Reason)
}
