package learn

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"apimemcp/compiler"
	"apimemcp/compiler/har"
	"apimemcp/internal/catalog"
	"apimemcp/internal/catalog/export"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Candidate is a learned template of any kind. Only its Definition is needed, whose ID is a suggestion.
type Candidate = har.Candidate

// Adoption says which learned templates to store, and where.
type Adoption struct {
	// Output is the folder of another workspace, which is made if need be.
	Output string
	// Name goes before each id.
	Name string
	// Include and Exclude are patterns for an id, a path or a description, in which * stands for any text.
	Include, Exclude []string
	// Choose, if set, is asked about each template. It returns the id to store it under, or "" to leave it out.
	Choose func(Proposed) (id string, err error)
	// DryRun writes and sends nothing. Force replaces templates and credentials that are in the way.
	DryRun, Force bool
	// KeepBoth gives a number to an id that the workspace has, for what cannot simply be learned again.
	KeepBoth bool
	// Verify runs the stored templates that only read.
	Verify bool
	// ImproveNames has Claude suggest the ids, even in a dry run.
	ImproveNames bool
	// Worker also writes a Cloudflare Worker into the workspace, of all its templates that can run in one.
	Worker bool

	// revise, if set, may change what was chosen before it is stored.
	revise func(*Adopted) error
}

// Proposed describes one learned template.
type Proposed struct {
	ID          string          `json:"templateId"`
	Kind        string          `json:"kind,omitempty"`
	Domain      string          `json:"domainPattern"`
	Description string          `json:"description,omitempty"`
	Inputs      []string        `json:"inputs,omitempty"`
	MayWrite    bool            `json:"mayWrite"`
	SignIn      string          `json:"signIn,omitempty"`
	Notes       []string        `json:"notes,omitempty"`
	Requests    json.RawMessage `json:"requests,omitempty"`
	// Verified is set if it was run, and Error if that failed.
	Verified *bool  `json:"verified,omitempty"`
	Error    string `json:"error,omitempty"`
	// Change says what an import did to a template that an earlier one made.
	Change string `json:"change,omitempty"`

	candidate Candidate
	vaultUses []template.VaultUse
	// registration is what stores it. It has no ID if there is nothing to store.
	registration catalog.Registration
}

// Adopted is what learning came to.
type Adopted struct {
	// Success is false if a verification failed. The templates are stored all the same.
	Success   bool       `json:"success"`
	Workspace string     `json:"workspace"`
	DryRun    bool       `json:"dryRun,omitempty"`
	Templates []Proposed `json:"templates"`
	Warnings  []string   `json:"warnings,omitempty"`
	// Summary counts what importing a document again has changed.
	Summary string           `json:"summary,omitempty"`
	Worker  *export.Exported `json:"worker,omitempty"`
}

// Adopt names, filters and stores learned templates, and seals their credentials. It runs none unless asked to verify.
func (s *Service) Adopt(ctx context.Context, candidates []Candidate, how Adoption) (*Adopted, error) {
	target, done, err := s.Destination(how)
	defer done()
	if err != nil {
		return nil, err
	}
	adopted := &Adopted{Success: true, Workspace: target.Workspace.Root(), DryRun: how.DryRun}
	if how.ImproveNames {
		candidates = adopted.improveNames(ctx, candidates)
	}
	if err := adopted.choose(candidates, how, target.Workspace); err != nil {
		return nil, err
	}
	for i := range adopted.Templates {
		adopted.Templates[i].prepare(how.Force)
	}
	if how.revise != nil {
		if err := how.revise(adopted); err != nil {
			return nil, err
		}
	}
	if err := target.checkRoom(adopted, how); err != nil || how.DryRun {
		return adopted, err
	}
	if err := target.store(ctx, adopted, how.Force); err != nil {
		return nil, err
	}
	for i := range adopted.Templates {
		if proposed := &adopted.Templates[i]; how.Verify && !proposed.MayWrite {
			checked := target.Catalog.CheckOne(ctx, proposed.ID)
			if len(checked.Samples) > 0 {
				checked.Err = cmp.Or(checked.Err, target.checkInputs(ctx, proposed.ID, checked))
				proposed.Verified = new(checked.Err == nil)
			}
			if proposed.Notes = append(proposed.Notes, checked.Notes...); checked.Err != nil {
				proposed.Error, adopted.Success = checked.Err.Error(), false
			}
		}
	}
	if how.Worker {
		if adopted.Worker, err = target.exportWorker(ctx); err != nil {
			return nil, fmt.Errorf("The templates are stored in %s, but no Worker. %w", adopted.Workspace, err)
		}
	}
	return adopted, nil
}

func (s *Service) exportWorker(ctx context.Context) (*export.Exported, error) {
	entries, err := s.Workspace.Entries()
	if err != nil {
		return nil, err
	}
	request := catalog.ExportRequest{Target: export.Cloudflare, IsLenient: true, BuildRequest: catalog.BuildRequest{Output: s.Workspace.Root()}}
	for _, entry := range entries {
		request.IDs = append(request.IDs, entry.ID)
	}
	return s.Catalog.Export(ctx, request)
}

func (d *Adopted) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(d.Warnings, warning) {
		d.Warnings = append(d.Warnings, warning)
	}
}

func (d *Adopted) choose(candidates []Candidate, how Adoption, into *workspace.Workspace) error {
	taken, offered := map[string]bool{}, map[string]Proposed{}
	free := func(text string) string {
		for {
			id := freeID(text, taken)
			if _, _, err := into.Load(id); !how.KeepBoth || (err != nil && !errors.Is(err, workspace.ErrBroken)) {
				return id
			}
			taken[id] = true
		}
	}
	for _, candidate := range candidates {
		proposed, compiled, err := propose(candidate, free(how.Name+" "+candidate.ID))
		if err != nil {
			d.warn("%s was left out. %v", proposed.ID, err)
			continue
		}
		taken[proposed.ID], offered[candidate.ID] = true, proposed
		address := strings.TrimPrefix(compiled.FixedTargetURL, template.URLPrefix(compiled.FixedTargetURL))
		names := []string{proposed.ID, candidate.ID, address, compiled.URLPattern, compiled.Description}
		if (len(how.Include) > 0 && !matchesAny(how.Include, names)) || matchesAny(how.Exclude, names) {
			continue
		}
		if how.Choose != nil {
			id, err := how.Choose(proposed)
			switch {
			case err != nil:
				return err
			case id == "":
				continue
			case id != proposed.ID:
				proposed.ID = free(id)
				taken[proposed.ID], offered[candidate.ID] = true, proposed
			}
		}
		d.Templates = append(d.Templates, proposed)
	}
	if d.keepSignIns(offered); d.Templates == nil {
		return fault.New(fault.NoTemplate, "%s", strings.Join(
			append([]string{fmt.Sprintf("None of the %d learned templates was chosen. A dry run without filters lists them.", len(candidates))}, d.Warnings...), " "))
	}
	return nil
}

// freeID makes any text into an id that is valid and not taken.
func freeID(text string, taken map[string]bool) string {
	const roomForNumber = 5
	base := cmp.Or(slug(text), "template")
	if base = strings.Trim(base[:min(len(base), compiler.MaxIDLength-roomForNumber)], "-"); compiler.CheckID(base) != nil {
		base += "-page"
	}
	id := base
	for n := 2; taken[id]; n++ {
		id = fmt.Sprintf("%s-%d", base, n)
	}
	return id
}

func propose(candidate Candidate, id string) (Proposed, *template.Template, error) {
	candidate.ID = id
	proposed := Proposed{ID: id, Notes: candidate.Notes, Requests: candidate.Requests, candidate: candidate}
	compiled, _, err := catalog.CompileWith(candidate.Definition, workspace.Proofs{})
	if err != nil {
		return proposed, nil, err
	}
	inputs, err := engine.InputsOf(compiled)
	proposed.Kind, _ = catalog.StoredForm(candidate.Definition)
	proposed.Domain, proposed.Description, proposed.MayWrite = compiled.Domain, compiled.Description, compiled.MayWrite()
	proposed.Inputs, proposed.vaultUses = slices.Sorted(maps.Keys(inputs.Properties)), compiled.VaultUses()
	return proposed, compiled, err
}

// matchesAny takes a pattern without a * for a part of a name, and one with it for the whole.
func matchesAny(patterns, names []string) bool {
	return slices.ContainsFunc(strings.Split(strings.Join(patterns, ","), ","), func(pattern string) bool {
		expression := strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(strings.TrimSpace(pattern), "?")), `\*`, ".*")
		if strings.Contains(pattern, "*") {
			expression = "^" + expression + "$"
		}
		return expression != "" && slices.ContainsFunc(names, regexp.MustCompile("(?i)"+expression).MatchString)
	})
}

// some lists the first few of many names.
func some(names []string) string {
	const most = 10
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// checkRoom finds, before anything is written, what would stop an adoption half way.
func (s *Service) checkRoom(adopted *Adopted, how Adoption) error {
	var existing []string
	hasSecrets := false
	for _, proposed := range adopted.Templates {
		if _, _, err := s.Workspace.Load(proposed.ID); !errors.Is(err, workspace.ErrNotFound) && proposed.registration.Existing == catalog.Refuse {
			if err != nil && !errors.Is(err, workspace.ErrBroken) {
				return err
			}
			existing = append(existing, proposed.ID)
		}
		hasSecrets = hasSecrets || len(proposed.candidate.Logins)+len(proposed.candidate.Cookies) > 0
	}
	const clash = "The workspace already has %s. Give a name to put before the ids, exclude them, or force their replacement."
	switch {
	case existing != nil && how.DryRun:
		adopted.warn(clash, some(existing))
	case existing != nil:
		return fault.New(fault.InvalidInput, clash, some(existing))
	case hasSecrets && !how.DryRun:
		_, err := s.Logins.Logins.Vault.Key()
		return err
	}
	return nil
}

func (p *Proposed) prepare(force bool) {
	candidate := p.candidate
	p.registration = catalog.Registration{
		ID: p.ID, Source: &candidate.Source, Steps: candidate.Steps, Requests: candidate.Requests, Settings: candidate.Settings, Existing: catalog.Refuse,
	}
	if force {
		p.registration.Existing = catalog.Replace
	}
}

func (s *Service) store(ctx context.Context, adopted *Adopted, force bool) error {
	var registrations []catalog.Registration
	for _, proposed := range adopted.Templates {
		if proposed.registration.ID != "" {
			registrations = append(registrations, proposed.registration)
		}
	}
	notes, err := s.Catalog.RegisterAll(ctx, registrations)
	if err != nil {
		return err
	}
	for i := range adopted.Templates {
		proposed := &adopted.Templates[i]
		proposed.Notes = slices.Concat(proposed.Notes, notes[proposed.ID])
		if err := s.sealCredentials(adopted, proposed, force); err != nil {
			return fmt.Errorf("The templates are stored in %s, but not all of their credentials. %w", adopted.Workspace, err)
		}
	}
	return nil
}

func (s *Service) sealCredentials(adopted *Adopted, proposed *Proposed, force bool) error {
	candidate := proposed.candidate
	for _, login := range candidate.Logins {
		if err := s.sealLearned(adopted, login, force); err != nil {
			return err
		}
	}
	if len(candidate.Cookies) == 0 {
		return nil
	}
	adopted.warn("The recorded cookies for %s are in the vault, and runs send them.", proposed.Domain)
	return s.SignIn.StoreCookies(logins.SavedCookies{
		TemplateID: proposed.ID, Domain: proposed.Domain, State: web.State{Cookies: candidate.Cookies},
		Recorded: true, Count: len(candidate.Cookies), UpdatedAt: template.Timestamp(time.Now()),
	})
}

// sealLearned adds to an origin's login, but changes what is saved only by force.
func (s *Service) sealLearned(adopted *Adopted, login logins.Login, force bool) error {
	saved, err := s.Logins.Logins.Get(login.Origin)
	if err != nil {
		return err
	}
	if saved != nil && !force {
		kept := false
		differs := func(old, learned string) bool {
			other := old != "" && learned != "" && old != learned
			kept = kept || other
			return other
		}
		if differs(saved.Password, login.Password) || differs(cmp.Or(saved.Username, saved.Email), login.Username) {
			login.Username, login.Password = "", ""
		}
		login.Tokens = maps.Clone(login.Tokens)
		maps.DeleteFunc(login.Tokens, func(name, token string) bool { return differs(saved.Tokens[name], token) })
		if kept {
			adopted.warn("The vault has other credentials for %s, which are kept and will be sent. Force their replacement, or use `apimemcp login`.", login.Origin)
		}
	}
	if login.Username+login.Password == "" && len(login.Tokens) == 0 {
		return nil
	}
	adopted.warn("The recorded credentials for %s are in the vault, and go only to that origin.", login.Origin)
	return s.SignIn.SaveLogin(login)
}
