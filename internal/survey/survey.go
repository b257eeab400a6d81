// Package survey crawls a site in Chromium and describes its pages, forms and lists.
package survey

import (
	"context"

	"apimemcp/internal/crawl"
)

// Ranker orders the links of one depth by how well they serve a goal. It may leave some out.
type Ranker func(ctx context.Context, goal string, links []crawl.Found) []crawl.Found
