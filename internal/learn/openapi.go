package learn

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"apimemcp/compiler/openapi"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

const documentTimeout = 2 * time.Minute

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
	document, err := s.readDocument(ctx, source)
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

func (s *Service) readDocument(ctx context.Context, source string) (*openapi.Document, error) {
	ctx, cancel := context.WithTimeout(ctx, documentTimeout)
	defer cancel()
	open := s.documentFolder
	if strings.Contains(source, "://") {
		open = s.documentSite
	}
	location, read, err := open(ctx, source)
	if err != nil {
		return nil, err
	}
	// The parser asks for a file again at each reference to it.
	texts, size := map[string]string{}, 0
	readOnce := func(file *url.URL) ([]byte, error) {
		name := (&url.URL{Scheme: file.Scheme, Host: file.Host, Path: file.Path, RawQuery: file.RawQuery}).String()
		if text, ok := texts[name]; ok {
			return []byte(text), nil
		}
		body, err := read(file)
		if err != nil {
			return nil, err
		}
		defer body.Close()
		data, err := io.ReadAll(io.LimitReader(body, int64(openapi.MaxBytes-size+1)))
		if size += len(data); size > openapi.MaxBytes {
			return nil, fault.New(fault.TooLarge, "The document is larger than %d MB.", openapi.MaxBytes>>20)
		} else if err == nil {
			texts[name], err = workspace.DecodeText(data)
		}
		return []byte(texts[name]), err
	}
	text, err := readOnce(location)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(strings.TrimSpace(string(text)), "<") {
		return nil, fault.New(fault.InvalidInput, "This is a web page. Give the JSON or YAML document that it shows, which is often openapi.json or swagger.json.")
	}
	return openapi.Parse(text, location, readOnce)
}

type fileOpener = func(*url.URL) (io.ReadCloser, error)

// documentFolder lets a file refer only to others in its folder and beneath.
func (s *Service) documentFolder(_ context.Context, path string) (*url.URL, fileOpener, error) {
	path, err := s.Permit(path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return nil, nil, fault.New(fault.InvalidInput, "%w", err)
	}
	return &url.URL{Path: filepath.Base(path)}, func(other *url.URL) (io.ReadCloser, error) {
		if other.Host != "" || !filepath.IsLocal(other.Path) {
			return nil, fmt.Errorf("it refers to %s, outside its folder; bundle it into one file", other.Redacted())
		}
		return os.OpenInRoot(filepath.Dir(path), other.Path)
	}, nil
}

// documentSite lets a document refer only to others of its origin.
func (s *Service) documentSite(ctx context.Context, address string) (*url.URL, fileOpener, error) {
	location, err := web.ParseURL(address)
	if err != nil {
		return nil, nil, err
	}
	session := s.Engine.Web.Session(web.Access{Site: new(*location), Login: location.User})
	location.User = nil
	return location, func(other *url.URL) (io.ReadCloser, error) {
		if web.Origin(other) != web.Origin(location) {
			return nil, fmt.Errorf("it refers to %s, on another origin; bundle it into one file", web.Show(other))
		}
		stream, err := session.Open(ctx, web.Request{URL: other.String(), Header: http.Header{"Accept": {"application/json, application/yaml, */*;q=0.5"}}})
		if err == nil && stream.Status >= http.StatusMultipleChoices {
			err = cmp.Or(stream.Close(),
				fault.New(fault.HTTP, "%s answered with HTTP %d. If it needs a login, download the file and give that.", web.Show(other), stream.Status))
		}
		if err != nil {
			return nil, err
		}
		return stream, nil
	}, nil
}
