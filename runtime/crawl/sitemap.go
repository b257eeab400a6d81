package crawl

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/web"
)

const (
	// MaxSitemaps counts indexes too.
	MaxSitemaps = 50
	// MaxSitemapBytes is the protocol's limit, after decompression.
	MaxSitemapBytes = 50 << 20
)

// Sitemaps passes the site's own allowed URLs in its sitemaps to found, until that returns false. The
// sitemaps are those that robots.txt names, or else /sitemap.xml. It returns how many it read, and warnings.
func (s *Site) Sitemaps(ctx context.Context, found func(*url.URL) bool) (read int, warnings []string) {
	return s.sitemaps(ctx, found, func(*url.URL, error) {})
}

// sitemaps also tells missed of each sitemap that is there and was not read to its end. The error is nil unless another try may help.
func (s *Site) sitemaps(ctx context.Context, found func(*url.URL) bool, missed func(*url.URL, error)) (read int, warnings []string) {
	home := cmp.Or(s.Home(), s.Start)
	robots, _ := s.Robots(ctx, home)
	var queue []*url.URL
	queued, more, tooMany := map[string]bool{}, true, false
	take := func(base *url.URL, address string, isSitemap bool) bool {
		switch target := resolve(base, address); {
		case target == nil || address == "" || (isSitemap && queued[target.String()]):
		case isSitemap && len(queue) == MaxSitemaps:
			tooMany = true
			missed(target, nil)
		case isSitemap:
			queue, queued[target.String()] = append(queue, target), true
		case s.bars(ctx, target) == "":
			more = found(target)
		}
		return more
	}
	for _, address := range robots.Sitemaps {
		take(home, address, true)
	}
	guessed := len(queue) == 0
	if usual := resolve(home, "/sitemap.xml"); guessed && robots.Allows(usual) {
		take(home, usual.String(), true)
	}
	stream := func(ctx context.Context, target *url.URL) (any, error) {
		stream, err := s.Web.Open(ctx, web.Request{URL: target.String(), Header: http.Header{"Accept": {"application/xml,*/*;q=0.8"}}})
		if err != nil {
			return nil, err
		}
		defer stream.Close()
		if err := checkStatus(&stream.Response); err != nil {
			return nil, err
		}
		base := cmp.Or(resolve(target, stream.URL), target)
		return nil, readSitemap(stream, func(address string, isSitemap bool) bool { return take(base, address, isSitemap) })
	}
	for i := 0; i < len(queue) && more && ctx.Err() == nil; i++ {
		target := queue[i]
		_ = politely(ctx, s, []*url.URL{target}, 1, inTime(stream), func(_ int, _ any, err error) bool {
			s.Log.Info("sitemap", "url", web.Show(target), "error", err)
			isAbsent, isNamed := errors.Is(err, errNoSitemap) || isDeadLink(err), !guessed || i > 0
			switch {
			case err == nil || (isAbsent && (!isNamed || !isRefusal(err))):
			// Elsewhere, it may be on a host that is long gone.
			case isNamed && !isAbsent && s.contains(target) && slices.Contains([]fault.Code{fault.HTTP, fault.Network, fault.Timeout}, fault.CodeOf(err)):
				missed(target, err)
			default:
				missed(target, nil)
			}
			if err == nil {
				read++
			} else if isNamed || !isAbsent {
				warnings = append(warnings, s.say("map.sitemap", map[string]any{"URL": web.Show(target), "Reason": err},
					"The sitemap %s could not be read to its end: %v", web.Show(target), err).Error())
			}
			return true
		})
	}
	if tooMany && more {
		warnings = append(warnings, s.say("map.sitemaps", map[string]any{"Limit": MaxSitemaps}, "Only the first %d sitemaps were read.", MaxSitemaps).Error())
	}
	return read, warnings
}

// readSitemap streams a sitemap, an index or a feed, in XML or plain text and gzipped or not, until found returns false.
func readSitemap(body io.Reader, found func(address string, isSitemap bool) bool) (err error) {
	sniffed := bufio.NewReader(body)
	body = sniffed
	if magic, _ := sniffed.Peek(2); string(magic) == "\x1f\x8b" {
		if body, err = gzip.NewReader(sniffed); err != nil {
			return err
		}
	}
	limited := &io.LimitedReader{R: body, N: MaxSitemapBytes + 1}
	text := bufio.NewReader(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	if opening, _ := text.Peek(text.Size()); addressLine.Match(opening) && !bytes.HasPrefix(bytes.TrimSpace(opening), []byte("<")) {
		err = readLines(text, found)
	} else {
		err = readXML(text, found)
	}
	if limited.N == 0 {
		return fmt.Errorf("it is larger than %d MB", MaxSitemapBytes>>20)
	}
	return err
}

var addressLine = regexp.MustCompile(`(?im)^\s*https?:`)

func readLines(text io.Reader, found func(string, bool) bool) error {
	lines := bufio.NewScanner(text)
	for lines.Scan() {
		if line := strings.TrimSpace(lines.Text()); addressLine.MatchString(line) && !found(line, false) {
			break
		}
	}
	return lines.Err()
}
