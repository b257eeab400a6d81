package markup

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"apimemcp/runtime/web"
)

// maxNesting limits the frames within frames that a page holds itself.
const maxNesting = 4

// Frame is one that is shown, and whose content is elsewhere.
type Frame struct {
	URL  *url.URL
	node *html.Node
}

// Frames lists those that have not been filled.
func (p *Page) Frames() (frames []Frame) {
	for _, node := range shownFrames(p.root) {
		source := strings.TrimSpace(cmp.Or(attr(node, "data-src"), attr(node, "data-lazy-src"), attr(node, "src"), attr(node, "data")))
		if address, err := web.Resolve(p.base, source); err == nil && source != "" {
			address.User = nil
			frames = append(frames, Frame{address, node})
		}
	}
	return frames
}

var (
	advertisement = regexp.MustCompile(`(?i)(^|[^a-z])(ads?|adv|aswift|dfp|gpt)([^a-z]|$)|advert|adsby|sponsor|doubleclick|syndication|captcha`)
	player        = regexp.MustCompile(`(?i)\b(youtube|player|videos?|maps)\b`)
	// bannerSizes are the usual ones of advertisements.
	bannerSizes = strings.Fields("300x250 336x280 160x600 120x600 300x600 320x100 970x250 250x250 200x200")
)

// IsIncidental reports whether a frame looks like an advertisement, a player or a widget beside the page's content.
func (f Frame) IsIncidental() bool {
	signs := []string{f.URL.Host + f.URL.Path}
	for _, name := range []string{"id", "name", "class", "title", "aria-label"} {
		signs = append(signs, attr(f.node, name), attr(f.node.Parent, name))
	}
	for outer := range f.node.Ancestors() {
		if isMenu(outer) {
			return true
		}
	}
	isPlayer := strings.Contains(attr(f.node, "allow"), "picture-in-picture") || player.MatchString(signs[0])
	return f.isLow() || isPlayer || slices.ContainsFunc(signs, advertisement.MatchString) ||
		slices.Contains(bannerSizes, attr(f.node, "width")+"x"+attr(f.node, "height"))
}

// isLow reports a frame that is as low as a button or a banner.
func (f Frame) isLow() bool {
	const lowest = 100
	return !strings.HasSuffix(attr(f.node, "height"), "%") && integer(f.node, "height", lowest) < lowest
}

func shownFrames(root *html.Node) (frames []*html.Node) {
	for node := range root.Descendants() {
		// A frame of a pixel or less is a tracker.
		if isFrame(node) && integer(node, "width", 2) > 1 && integer(node, "height", 2) > 1 && isShown(node) {
			frames = append(frames, node)
		}
	}
	return frames
}

var documentName = regexp.MustCompile(`(?i)\.(pdf|html?)($|[?#])`)

func isFrame(node *html.Node) bool {
	if node.DataAtom == atom.Object || (node.DataAtom == atom.Embed && !isFrame(node.Parent)) {
		kind := keyword(node, "type")
		return kind == "text/html" || kind == "application/pdf" || documentName.MatchString(attr(node, "data")+attr(node, "src"))
	}
	return node.DataAtom == atom.Iframe || node.DataAtom == atom.Frame
}

func isShown(node *html.Node) bool {
	for ; node != nil; node = node.Parent {
		if own := styleOf(node); isHidden(node, own) || isInvisible(node, own, false) || node.DataAtom == atom.Template {
			return false
		}
	}
	return true
}

// fillHeldFrames fills those that hold their document: in srcdoc, or as the browser showed it.
func (p *Page) fillHeldFrames(load SheetLoader, nesting int) {
	for _, node := range shownFrames(p.root) {
		if text := cmp.Or(attr(node, "data-shown-document"), attr(node, "srcdoc")); text != "" && nesting < maxNesting {
			if content, err := parseNested(text, p.base, load, nesting+1); err == nil {
				Frame{node: node}.Fill(content)
			}
		}
	}
}

// Fill puts a page's body in the frame's place, and uses the page up.
func (f Frame) Fill(content *Page) {
	for node := range content.root.Descendants() {
		if node.DataAtom == atom.Img {
			chooseSource(node)
			node.Attr = slices.DeleteFunc(node.Attr, func(a html.Attribute) bool { return isLazySource(a.Key) })
		}
		for i, attribute := range node.Attr {
			if attribute.Key != "href" && attribute.Key != "src" && attribute.Key != "data-src" {
				continue
			}
			if address, err := web.Resolve(content.base, attribute.Val); err == nil && attribute.Val != "" {
				node.Attr[i].Val = address.String()
			}
		}
	}
	rename(f.node, atom.Div)
	f.node.Attr = nil
	for _, root := range children(content.root, atom.Html) {
		for _, body := range children(root, atom.Body, atom.Frameset) {
			setChildren(f.node, takeChildren(body)...)
		}
	}
}

// linkFrames leaves a link to each frame that was not read, unless it is low.
func (p *Page) linkFrames() {
	for _, frame := range p.Frames() {
		if frame.isLow() {
			continue
		}
		link := element(atom.A, cmp.Or(oneLine(attr(frame.node, "title")), frame.URL.Host))
		setAttr(link, "href", frame.URL.String())
		rename(frame.node, atom.Div)
		setChildren(frame.node, link)
	}
}
