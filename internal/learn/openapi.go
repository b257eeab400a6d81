package learn

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"apimemcp/compiler/openapi"
	"apimemcp/internal/learn/apidoc"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// ImportOpenAPI makes a template of each operation in a document, which is a file or a URL.
// Templates that an earlier import made are brought up to date.
func (s *Service) ImportOpenAPI(ctx context.Context, source string, options openapi.Options, how Adoption) (*Adopted, error) {
	if options.MaxPages < 0 || options.MaxPages > template.MostPages {
		return nil, fault.New(fault.InvalidInput, "--max-pages must be from 1 to %d.", template.MostPages)
	}
	target, done, err := s.Destination(how)
	defer done()
	if err != nil {
		return nil, err
	}
	document, err := apidoc.Read(ctx, s.Scope, source)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", template.RedactURL(source), err)
	}
	again, err := newReimport(target.Workspace, strings.TrimSpace(how.Name+" "+document.Title()), options)
	if err != nil {
		return nil, err
	}
	operations, warnings, err := document.Operations(again.options)
	if err != nil {
		return nil, err
	}
	candidates := make([]Candidate, len(operations))
	for i, operation := range operations {
		candidates[i] = Candidate{Definition: operation.Definition, Notes: operation.Notes, Operation: operation.Key}
	}
	how.Output, how.revise = "", func(adopted *Adopted) error { return again.revise(adopted, operations, how.Force) }
	adopted, err := target.Adopt(ctx, candidates, how)
	if err != nil {
		return nil, err
	}
	adopted.Warnings = slices.Concat(warnings, adopted.Warnings, target.missingCredentials(adopted, document.Schemes()))
	return adopted, nil
}

// missingCredentials says what the vault still needs for runs to work.
func (s *Service) missingCredentials(adopted *Adopted, schemes []string) (advice []string) {
	var seen []template.VaultUse
	for _, proposed := range adopted.Templates {
		for _, use := range proposed.vaultUses {
			if slices.Contains(seen, use) {
				continue
			}
			seen = append(seen, use)
			if _, err := s.Logins.LoginValue(use.Site, use.Field); err != nil {
				advice = append(advice, err.Error())
			}
		}
	}
	if advice != nil {
		advice = append(advice, "To sign in another way, import with --auth and one of: "+strings.Join(append(schemes, openapi.NoAuth), ", ")+".")
	}
	return advice
}
