package static

import (
	"context"
	"fmt"
	"strings"

	"apimemcp/runtime/static/dom"
	"apimemcp/runtime/static/dom/selector"
	"apimemcp/runtime/static/dom/xpath"
)

// Locator finds the nodes that a selector of a template's settings matches.
type Locator func(ctx context.Context, root *dom.Node) ([]*dom.Node, error)

// CompileLocator reads the part of Playwright's syntax that needs no browser: CSS and XPath.
func CompileLocator(text string) (Locator, error) {
	path, isXPath := strings.CutPrefix(text, "xpath=")
	if !isXPath && !hasAnyPrefix(strings.TrimLeft(text, "("), "//", "..") {
		query, err := selector.Compile(strings.TrimPrefix(text, "css="))
		if err != nil {
			return nil, err
		}
		return query.All, nil
	}
	expression, err := xpath.Compile(path)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, root *dom.Node) ([]*dom.Node, error) {
		result, err := expression.Evaluate(ctx, root, xpath.OrderedSnapshotType)
		var nodes []*dom.Node
		for _, item := range result.Items {
			nodes = append(nodes, item.Node)
		}
		return nodes, err
	}, nil
}

// locate declines a setting's selector that it cannot match.
func (r *realm) locate(setting, text string) (found []*dom.Node) {
	locator, err := CompileLocator(text)
	if err == nil {
		found, err = locator(r.ctx, &r.page.Document.Node)
	}
	if err != nil {
		r.decline(fmt.Sprintf("the %s %q", setting, text), `Use plain CSS or XPath, or set the template's engine to "browser".`)
	}
	return found
}
