package learn

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"apimemcp/compiler"
	"apimemcp/compiler/har"
	"apimemcp/internal/read"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// ImportHAR learns templates from HTTP Archives, each of which is one recording.
func (s *Service) ImportHAR(ctx context.Context, paths []string, options har.Options, how Adoption) (*Adopted, error) {
	var recordings []har.Recording
	var warnings []string
	for _, path := range paths {
		recording, more, err := s.readHAR(ctx, path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if recording.IsSanitised() {
			more = append(more, path+" has no cookies or tokens, as when a browser exports it sanitised, so its templates run signed out. "+
				"If the site needs a login, export the HAR with sensitive data.")
		}
		recordings, warnings = append(recordings, recording), append(warnings, more...)
	}
	adopted, err := s.LearnTraffic(ctx, recordings, options, how)
	if err != nil {
		return nil, err
	}
	adopted.Warnings = append(warnings, adopted.Warnings...)
	if slices.ContainsFunc(adopted.Templates, func(p Proposed) bool { return len(p.candidate.Logins)+len(p.candidate.Cookies) > 0 }) {
		adopted.warn("The HAR holds credentials in clear, so delete it when you are done.")
	}
	return adopted, nil
}

// StartImportingHAR is ImportHAR as a run in the background. The lesson's URL, if it has one, names the only site to learn.
func (s *Service) StartImportingHAR(ctx context.Context, paths []string, lesson SiteLesson) (runID string, err error) {
	var options har.Options
	if lesson.URL != "" {
		_, err = web.ParseURL(lesson.URL)
		options.Domains = []string{read.SiteDomain(lesson.URL)}
	}
	if err := cmp.Or(s.OwnerOnly("change templates"), err, lesson.checkLimit()); err != nil {
		return "", err
	}
	runID, _, err = s.Jobs.StartTask(ctx, "learn_site", template.RedactURL(lesson.URL), true, func(ctx context.Context, _ func(any)) (any, error) {
		how, reply := lesson.Adoption, struct {
			*Adopted
			StoppedReason string `json:"stoppedReason,omitempty"`
		}{}
		how.Choose = lesson.limited(func() { reply.StoppedReason = atMaxTemplates })
		var err error
		if reply.Adopted, err = s.ImportHAR(ctx, paths, options, how); err != nil {
			return nil, err
		}
		return reply, nil
	})
	return runID, err
}

func (s *Service) readHAR(ctx context.Context, path string) (har.Recording, []string, error) {
	path, err := s.Permit(path)
	if err != nil {
		return har.Recording{}, nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return har.Recording{}, nil, fault.New(fault.InvalidInput, "%w", err)
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { _ = file.Close() })()
	return har.Read(file)
}

// LearnTraffic stores a template for each operation in the recordings.
func (s *Service) LearnTraffic(ctx context.Context, recordings []har.Recording, options har.Options, how Adoption) (_ *Adopted, err error) {
	options.Domains = slices.Clone(options.Domains)
	for i, domain := range options.Domains {
		if options.Domains[i], err = compiler.NormalizeDomain(domain); err != nil {
			return nil, fault.New(fault.InvalidInput, "%w", err)
		}
	}
	learned, err := har.Learn(recordings, options)
	if err != nil {
		return nil, err
	}
	adopted, err := s.Adopt(ctx, learned.Candidates, how)
	if err != nil {
		return nil, err
	}
	adopted.Warnings = append(learned.Warnings, adopted.Warnings...)
	return adopted, nil
}
