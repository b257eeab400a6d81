// Package openapi makes request templates of the operations in an OpenAPI 3 or Swagger 2 document.
package openapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"

	"apimemcp/compiler"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Limits on a document.
const (
	MaxBytes      = 64 << 20
	MaxOperations = 5000
)

// collectionFormat is the extension in which a Swagger parameter keeps what conversion to OpenAPI 3 would lose.
const collectionFormat = "x-collectionFormat"

// Document is parsed, with its references resolved.
type Document struct {
	*openapi3.T
	location *url.URL
	dangling []string
}

// Options are the user's choices where a document leaves one.
type Options struct {
	// Server replaces the document's servers. One without a path keeps theirs.
	Server string
	// Auth names the security scheme to prefer, or is NoAuth.
	Auth string
	// MaxPages above 1 has a paged list read so many pages.
	MaxPages int
}

// Operation is the template of one method and path.
type Operation struct {
	compiler.Definition
	// Key is like "GET /users/{id}".
	Key   string
	Notes []string
}

// Parse reads JSON or YAML that came from location. read gives the other files that it refers to.
func Parse(text []byte, location *url.URL, read func(*url.URL) ([]byte, error)) (*Document, error) {
	document, err := parse(text, location, read)
	if err != nil {
		return nil, fault.New(fault.InvalidInput, "This cannot be read as an OpenAPI document: %.400s.", err)
	}
	return document, nil
}

func parse(text []byte, location *url.URL, read func(*url.URL) ([]byte, error)) (*Document, error) {
	root, err := decode(text)
	if err != nil {
		return nil, err
	}
	repairs := repairer{root: root}
	repairs.mend(root, "", false)
	if text, err = json.Marshal(root); err != nil {
		return nil, err
	}
	document := &Document{location: location, dangling: slices.Compact(slices.Sorted(slices.Values(repairs.dangling)))}
	loader := openapi3.NewLoader()
	loader.ReadFromURIFunc = func(_ *openapi3.Loader, other *url.URL) ([]byte, error) {
		if other.Host == location.Host && other.Path == location.Path {
			return text, nil
		}
		return read(other)
	}
	switch {
	case strings.HasPrefix(fmt.Sprint(root["openapi"]), "3"):
		document.T, err = loader.LoadFromDataWithPath(text, location)
	case strings.HasPrefix(fmt.Sprint(root["swagger"]), "2"):
		var old openapi2.T
		if err = json.Unmarshal(text, &old); err == nil {
			applySwaggerDefaults(&old, location)
			document.T, err = openapi2conv.ToV3WithLoader(&old, loader, location)
		}
	default:
		err = errors.New(`it says neither "openapi": "3.x" nor "swagger": "2.0"`)
	}
	return document, err
}

// applySwaggerDefaults spells out what Swagger 2 implies and OpenAPI 3 does not.
func applySwaggerDefaults(document *openapi2.T, location *url.URL) {
	if len(document.Schemes) == 0 && location.Host != "" {
		document.Schemes = []string{location.Scheme}
	}
	parameters := slices.Collect(maps.Values(document.Parameters))
	for _, item := range document.Paths {
		if item == nil {
			continue
		}
		parameters = append(parameters, item.Parameters...)
		for _, operation := range item.Operations() {
			if parameters = append(parameters, operation.Parameters...); len(operation.Produces) == 0 {
				operation.Produces = document.Produces
			}
		}
	}
	for _, parameter := range parameters {
		if parameter != nil && parameter.Type.Is("array") {
			parameter.Extensions = map[string]any{collectionFormat: cmp.Or(parameter.CollectionFormat, "csv")}
		}
	}
}

// Title may be empty.
func (d *Document) Title() string {
	return oneLine(cmp.Or(d.Info, &openapi3.Info{}).Title, 200)
}

// Operations are in the order of their paths. The warnings name those that were left out.
func (d *Document) Operations(options Options) (operations []Operation, warnings []string, err error) {
	if err := d.checkAuth(options.Auth); err != nil {
		return nil, nil, err
	}
	if d.dangling != nil {
		warnings = append(warnings, "These references lead nowhere, so what they describe is untyped or missing: "+oneLine(strings.Join(d.dangling, ", "), 300))
	}
	items := d.Paths.Map()
	pagedLists := 0
	for _, path := range slices.Sorted(maps.Keys(items)) {
		if items[path] == nil {
			continue
		}
		methods := items[path].Operations()
		for _, method := range slices.Sorted(maps.Keys(methods)) {
			b := newBuilder(d, options, method, path, items[path], methods[method])
			if b.base, err = d.server(b.servers(), options.Server); err != nil {
				return nil, nil, err
			}
			operation, err := b.build()
			if err != nil {
				warnings = append(warnings, fmt.Sprintf("%s was left out, since %v.", operation.Key, err))
				continue
			}
			if operations = append(operations, operation); len(operations) > MaxOperations {
				return nil, nil, fault.New(fault.TooLarge, "The document has more than %d operations. Import it in parts.", MaxOperations)
			}
			if b.isPaged {
				pagedLists++
			}
		}
	}
	if operations == nil {
		return nil, nil, fault.New(fault.NoTemplate, "%s", strings.Join(append([]string{"The document has no operation that can be called."}, warnings...), " "))
	}
	if pagedLists > 0 && options.MaxPages == 0 {
		warnings = append(warnings, fmt.Sprintf("Lists with pages (%d) give one page a run. Import with --max-pages N to have them joined.", pagedLists))
	}
	return operations, warnings, nil
}

// server is the URL to which an operation's path is added.
func (d *Document) server(servers openapi3.Servers, chosen string) (string, error) {
	var addresses []string
	for _, server := range servers {
		if server == nil {
			continue
		}
		address := server.URL
		for name, variable := range server.Variables {
			address = strings.ReplaceAll(address, "{"+name+"}", cmp.Or(variable, &openapi3.ServerVariable{}).Default)
		}
		addresses = append(addresses, address)
	}
	// Credentials should not travel in clear if the same server takes them encrypted.
	address := cmp.Or(addresses...)
	if secure := strings.Replace(address, "http://", "https://", 1); slices.Contains(addresses, secure) && d.location.Scheme != "http" {
		address = secure
	}
	base := d.location
	if base.Scheme == "" && strings.HasPrefix(address, "//") {
		address = "https:" + address
	}
	if chosen != "" {
		var err error
		if base, err = web.ParseURL(chosen); err != nil {
			return "", fault.New(fault.InvalidInput, "The server %w", err)
		}
		if address = strings.TrimPrefix(address, template.URLPrefix(address)); strings.Trim(base.Path, "/") != "" {
			address = base.EscapedPath()
		}
	}
	resolved, err := base.Parse(cmp.Or(address, "/"))
	if err != nil || resolved.Host == "" || !strings.HasPrefix(resolved.Scheme, "http") || strings.Contains(address, "{") {
		return "", fault.New(fault.InvalidInput, "The document does not say at which address the API is. Give it with --server, as in https://api.example.com.")
	}
	resolved.RawQuery, resolved.Fragment = "", ""
	return strings.TrimSuffix(resolved.String(), "/"), nil
}

// oneLine cuts a text to so many characters.
func oneLine(text string, most int) string {
	line := []rune(strings.Join(strings.Fields(text), " "))
	if len(line) > most {
		return string(line[:most-1]) + "…"
	}
	return string(line)
}
