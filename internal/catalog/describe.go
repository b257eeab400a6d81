package catalog

import (
	"io/fs"
	"slices"
	"strings"

	"apimemcp/compiler"
	"apimemcp/emit"
	"apimemcp/internal/install/release"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// OpenAPI describes the templates that compile, or with a site those that serve it.
func (s *Service) OpenAPI(site string, service emit.Service) ([]byte, error) {
	if _, err := web.ParseURL(service.URL); err != nil {
		return nil, fault.New(fault.InvalidInput, "The server %w", err)
	}
	entries, err := s.Workspace.Entries()
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, entry := range entries {
		ids = append(ids, entry.ID)
	}
	if site != "" {
		if ids, _, err = s.contents(BuildRequest{Site: site}); err != nil {
			return nil, err
		}
	}
	var apis []emit.API
	for _, id := range ids {
		compiled, err := s.Load(id)
		if err != nil {
			s.Log.Warn("the template is left out of the OpenAPI document", "template", id, "error", err)
			continue
		}
		api := emit.API{Template: compiled}
		if entry, _, err := s.Workspace.Load(id); err == nil && entry.LastVerified != nil && entry.LastVerified.Success {
			api.Example = entry.Example
		}
		apis = append(apis, api)
	}
	service.Version = release.Version()
	return emit.OpenAPI(apis, service)
}

// SiteTool returns a template, if it is among those of a site.
func (s *Service) SiteTool(site, id string) (*template.Template, error) {
	ids, _, err := s.contents(BuildRequest{Site: site})
	if err != nil {
		return nil, err
	} else if !slices.Contains(ids, id) {
		return nil, fault.New(fault.NoTemplate, "%s has no tool %.100q. It has %.500s.", site, id, strings.Join(ids, ", "))
	}
	return s.Load(id)
}

// Generated returns a file of apis/, by its path there. It is made afresh, so it is never stale,
// and nothing else that lies in that folder is given out.
func (s *Service) Generated(name string) ([]byte, error) {
	if "apis/"+name == indexPath {
		entries, err := s.Workspace.Entries()
		return index(entries, s.Workspace.Layout()), err
	}
	for _, suffix := range []string{".mjs", ".md", "/main.go"} {
		if id, ok := strings.CutSuffix(name, suffix); ok {
			if err := compiler.CheckID(id); err != nil {
				return nil, fault.New(fault.InvalidInput, "%w", err)
			}
			files, err := filesOf(s.Workspace, id)
			return files["apis/"+name], err
		}
	}
	return nil, fs.ErrNotExist
}

// Card is a template as a list for people shows it.
type Card struct {
	Listed
	HasSavedCookies bool `json:"hasSavedCookies"`
	MayWrite        bool `json:"mayWrite"`
}

// Cards is List, with whether the caller has cookies saved and whether a run may write.
func (s *Service) Cards(query string) ([]Card, error) {
	catalog, err := s.List(query)
	if err != nil {
		return nil, err
	}
	// A vault that cannot be opened is reported with the logins, and need not hide the templates.
	saved, _ := s.Logins.Cookies.All()
	hasCookies := map[string]bool{}
	for _, cookies := range saved {
		hasCookies[cookies.TemplateID] = true
	}
	cards := make([]Card, len(catalog.Templates))
	for i, listed := range catalog.Templates {
		cards[i] = Card{listed, hasCookies[listed.ID], s.mayWrite(listed.ID)}
	}
	return cards, nil
}

// Detail is one template with its source.
type Detail struct {
	Card
	// Revision lets a registration make sure that it overwrites nothing unseen.
	Revision string `json:"revision"`
	// Problem says why it does not compile.
	Problem string `json:"problem,omitempty"`
}

// Detail is Show, with what the compiler makes of the template.
func (s *Service) Detail(id string) (Detail, error) {
	shown, err := s.Show(id)
	if err != nil {
		return Detail{}, err
	}
	saved, _ := s.Logins.Cookies.Get(id)
	detail := Detail{Card: Card{shown, saved != nil, s.mayWrite(id)}, Revision: shown.revision}
	if _, err := s.Load(id); err != nil {
		detail.Problem = err.Error()
	}
	return detail, nil
}

// Diagnose compiles what a registration would store, and neither runs nor stores it.
func (s *Service) Diagnose(registration Registration) (compiler.Diagnostics, error) {
	tried, err := registration.apply(s.Workspace.Load)
	if err != nil {
		return nil, err
	}
	return tried.diagnostics, s.permitUploads(tried.compiled)
}
