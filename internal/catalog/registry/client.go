// Package registry reads a community registry: a folder on a web server with a manifest.json
// and a file for each template. Nothing in it is trusted.
package registry

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"apimemcp/internal/workspace"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/web"
)

// DefaultURL is the public registry.
const DefaultURL = "https://cdn.jsdelivr.net/gh/NeetigyaShah/APImeMCP-Templates@main/registry"

// Limits on each file. Sizes are after decompression.
const (
	maxManifestBytes = 8 << 20
	maxTemplateBytes = 2 << 20
	fetchTimeout     = 30 * time.Second
)

const manifestName = "manifest.json"

// Client reads one registry.
type Client struct {
	base    *url.URL
	session *web.Session
}

// Open takes the URL of the registry's folder or of its manifest; empty means DefaultURL.
func Open(client *web.Client, address string) (*Client, error) {
	base, err := web.ParseURL(cmp.Or(strings.TrimSpace(address), DefaultURL))
	if err != nil {
		return nil, fault.New(fault.InvalidInput, "The registry's address is wrong: %w Correct --registry or APIMEMCP_REGISTRY.", err)
	}
	if strings.HasSuffix(base.Path, "/"+manifestName) {
		base = base.JoinPath("..")
	}
	access := web.Access{Site: base, Login: base.User}
	base.User = nil
	return &Client{base: base, session: client.Session(access)}, nil
}

// String is the registry's address, without secrets.
func (c *Client) String() string {
	return web.Show(c.base)
}

func (c *Client) read(ctx context.Context, name string, limit int64) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	text, err := c.fetch(ctx, c.base.JoinPath(name), limit)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fault.New(fault.Timeout, "It did not arrive within %v.", fetchTimeout)
	}
	if err != nil {
		return "", fault.New(cmp.Or(fault.CodeOf(err), fault.Network), "Could not read %s from the registry at %s: %w", name, c, err)
	}
	return text, nil
}

func (c *Client) fetch(ctx context.Context, file *url.URL, limit int64) (string, error) {
	stream, err := c.session.Open(ctx, web.Request{URL: file.String()})
	if err != nil {
		return "", err
	}
	defer stream.Close()
	if stream.Status != http.StatusOK {
		return "", fault.New(fault.HTTP, "It answered HTTP %d.", stream.Status)
	}
	data, err := io.ReadAll(io.LimitReader(stream, limit+1))
	if err != nil {
		return "", err
	}
	if int64(len(data)) > limit {
		return "", fault.New(fault.TooLarge, "It is larger than %d MB.", limit>>20)
	}
	text, err := workspace.DecodeText(data)
	if err != nil {
		return "", fault.New(fault.InvalidInput, "%w.", err)
	}
	return text, nil
}
