package markup

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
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
		source := strings.TrimSpace(cmp.Or(attr(node, "data-src"), attr(node, "src")))
		if address, err := web.Resolve(p.base, source); err == nil && source != "" {
			address.User = nil
			frames = append(frames, Frame{address, node})
		}
	}
	return frames
}

func shownFrames(parent *html.Node) (frames []*html.Node) {
	for node := range parent.ChildNodes() {
		switch own := styleOf(node); {
		case isHidden(node, own) || isInvisible(node, own, false) || node.DataAtom == atom.Template:
		case node.DataAtom != atom.Iframe && node.DataAtom != atom.Frame:
			frames = append(frames, shownFrames(node)...)
		// A frame of a pixel or less is a tracker.
		case integer(node, "width", 2) > 1 && integer(node, "height", 2) > 1:
			frames = append(frames, node)
		}
	}
	return frames
}

// fillHeldFrames fills those that hold their document: in srcdoc, or as the browser showed it.
func (p *Page) fillHeldFrames(nesting int) {
	for _, node := range shownFrames(p.root) {
		if text := cmp.Or(attr(node, "data-shown-document"), attr(node, "srcdoc")); text != "" && nesting < maxNesting {
			if content, err := parseNested(text, p.base, nesting+1); err == nil {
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
			node.Attr = slices.DeleteFunc(node.Attr, func(a html.Attribute) bool { return lazySource.MatchString(a.Key) })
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

// linkFrames leaves a link to each frame that was not read, unless it is as low as a button or a banner.
func (p *Page) linkFrames() {
	const lowest = 100
	for _, frame := range p.Frames() {
		height, _, _ := strings.Cut(attr(frame.node, "height"), "px")
		if pixels, err := strconv.Atoi(height); err == nil && pixels < lowest {
			continue
		}
		link := element(atom.A, cmp.Or(oneLine(attr(frame.node, "title")), frame.URL.Host))
		setAttr(link, "href", frame.URL.String())
		rename(frame.node, atom.Div)
		setChildren(frame.node, link)
	}
}
