// Package apidoc reads an OpenAPI document, with the files that it refers to.
package apidoc

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"apimemcp/compiler/openapi"
	"apimemcp/internal/access"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/web"
)

const documentTimeout = 2 * time.Minute

// Read parses the document in a file that the caller may read, or at a URL.
func Read(ctx context.Context, caller *access.Scope, source string) (*openapi.Document, error) {
	ctx, cancel := context.WithTimeout(ctx, documentTimeout)
	defer cancel()
	open := documentFolder
	if strings.Contains(source, "://") {
		open = documentSite
	}
	location, read, err := open(ctx, caller, source)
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
func documentFolder(_ context.Context, caller *access.Scope, path string) (*url.URL, fileOpener, error) {
	path, err := caller.Permit(path)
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
func documentSite(ctx context.Context, caller *access.Scope, address string) (*url.URL, fileOpener, error) {
	location, err := web.ParseURL(address)
	if err != nil {
		return nil, nil, err
	}
	session := caller.Engine.Web.Session(web.Access{Site: new(*location), Login: location.User})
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
