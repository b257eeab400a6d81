package catalog

import (
	"cmp"
	"context"
	"io"
	"runtime"
	"slices"
	"strings"

	"apimemcp/compiler"
	"apimemcp/emit"
	"apimemcp/internal/catalog/gobuild"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/driver"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// BuildRequest describes a runner. It needs IDs or a Site.
type BuildRequest struct {
	IDs []string
	// Site adds every template that serves this host or a subdomain of it.
	Site        string
	Output      string
	OS, Arch    string
	EmbedDriver bool
}

// Runner is a built program.
type Runner struct {
	Success bool `json:"success"`
	gobuild.Built
	Templates []string `json:"templates"`
	// Needs says what the machine that runs it must have.
	Needs string `json:"needs"`
}

// Build compiles templates, as they are stored now, into one executable.
func (s *Service) Build(ctx context.Context, request BuildRequest) (*Runner, error) {
	if err := s.OwnerOnly("build runners of templates"); err != nil {
		return nil, err
	}
	if s.Caller.Remote && request.Output == "" {
		request.Output = "bin/"
	}
	output, err := s.Permit(request.Output)
	if err != nil {
		return nil, err
	}
	ids, name, err := s.contents(request)
	if err != nil {
		return nil, err
	}
	// The build takes place in the first one's folder.
	apis, err := s.current(ids, ids[0])
	if err != nil {
		return nil, err
	}
	build := gobuild.Request{Workspace: s.Workspace, ID: ids[0], Name: name, Output: output, OS: request.OS, Arch: request.Arch}
	if len(apis) > 1 {
		if build.Main, err = emit.Bundle(apis); err != nil {
			return nil, err
		}
	}
	runner := &Runner{Success: true, Templates: ids, Needs: "Chrome, Chromium or Edge"}
	uses := func(test func(*template.Template) bool) bool {
		return slices.ContainsFunc(apis, func(api emit.API) bool { return slices.ContainsFunc(slices.Collect(api.Template.WithFollowed()), test) })
	}
	browserless := !uses(func(t *template.Template) bool { return !t.Engine.IsBrowserless() })
	needsDriver := uses(func(t *template.Template) bool { return !t.Engine.IsBrowserless() && browser.NeedsPlaywright(t) })
	if needsDriver && !request.EmbedDriver {
		runner.Needs += ", and the network once to download Playwright's driver, with Node unless Node 20 or newer is installed"
	} else if needsDriver {
		native := cmp.Or(request.OS, runtime.GOOS) == runtime.GOOS && cmp.Or(request.Arch, runtime.GOARCH) == runtime.GOARCH
		build.Driver = func(ctx context.Context, w io.Writer) error {
			hasNode, err := archiveDriver(ctx, w, native)
			if !hasNode {
				runner.Needs += ", and Node 20 or newer (else it downloads one)"
			}
			return err
		}
	}
	if runner.Built, err = gobuild.Build(ctx, build); err != nil {
		return nil, err
	}
	if browserless {
		runner.Needs = "nothing"
	} else if uses(func(t *template.Template) bool { return t.Profile != nil && t.Profile.Demoted == nil }) {
		runner.Needs = "nothing for pages that fit a profile, and for others " + runner.Needs
	}
	s.Log.Info("built", "templates", ids, "path", runner.Path)
	return runner, nil
}

// contents lists a runner's templates and gives its default name.
func (s *Service) contents(request BuildRequest) (ids []string, name string, err error) {
	ids, name = slices.Clone(request.IDs), "apis"
	if request.Site != "" {
		if name, err = compiler.NormalizeDomain(request.Site); err != nil {
			return nil, "", fault.New(fault.InvalidInput, "%w", err)
		}
		entries, err := s.Workspace.Entries()
		if err != nil {
			return nil, "", err
		}
		for _, entry := range entries {
			if template.Covers(name, DomainOf(entry)) || template.Covers(DomainOf(entry), name) {
				ids = append(ids, entry.ID)
			}
		}
		if len(ids) == 0 {
			return nil, "", fault.New(fault.NoTemplate, "No template is registered for %s.", name)
		}
	}
	slices.Sort(ids)
	switch ids = slices.Compact(ids); {
	case len(ids) == 0:
		return nil, "", fault.New(fault.InvalidInput, "Name the templates, or a site.")
	case len(ids) == 1 && request.Site == "":
		name = ids[0]
	}
	return ids, strings.NewReplacer(".", "-", ":", "-").Replace(name), nil
}

// current gives templates as they are stored now, since a script may have been edited by hand. It also regenerates the files of one, if named.
func (s *Service) current(ids []string, regenerated string) (apis []emit.API, err error) {
	apis = make([]emit.API, len(ids))
	return apis, s.Workspace.Update(func(tx *workspace.Tx) error {
		for i, id := range ids {
			if apis[i], err = s.freshen(tx, id, id == regenerated); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Service) freshen(tx *workspace.Tx, id string, regenerates bool) (emit.API, error) {
	entry, source, err := tx.Load(id)
	if err == nil && spellsOutSecrets(entry, source) {
		if err := s.sealStaged(tx, id); err != nil {
			return emit.API{}, err
		}
		regenerates = true
		entry, source, err = tx.Load(id)
	}
	if err != nil {
		return emit.API{}, Missing(id, err)
	}
	compiled, _, err := CompileStored(entry, source)
	if err == nil {
		// A circle must be refused before it is followed below.
		_, err = linkStored(compiled, tx.Load)
	}
	if err != nil {
		return emit.API{}, err
	}
	// A runner makes no audits, so it must start from all that they have shown.
	if compiled.Profile != nil {
		entry.Profile = s.lessons.Recall(compiled).Profile
		compiled.Profile = entry.Profile
	}
	linked, err := link(compiled, func(followed string) (*template.Template, error) {
		api, err := s.freshen(tx, followed, regenerates)
		return api.Template, err
	})
	if err == nil && regenerates {
		err = Store(tx, entry, source)
	}
	return emit.API{Template: linked}, err
}

func archiveDriver(ctx context.Context, w io.Writer, withNode bool) (hasNode bool, err error) {
	installation, err := driver.Locate(ctx)
	if err != nil {
		return false, err
	}
	if err := installation.Install(ctx, nil); err != nil {
		return false, err
	}
	return installation.WriteArchive(ctx, w, withNode)
}
