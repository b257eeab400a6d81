package markup

import (
	"cmp"
	"iter"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// The signs for a box that is checked, and for one that is not.
const (
	Checked   = "☒"
	Unchecked = "☐"
)

var (
	lazySource = regexp.MustCompile(`^data-((lazy|original|actual)-?)?(src|srcset)$|^data-(original|lazy|lazyload|echo)$`)
	// otherSource matches the names that may as well be those of another image, such as the one under the mouse.
	otherSource     = regexp.MustCompile(`.src(set)?($|-)|^data-.*(url|image|img|original)$|^original$`)
	placeholderName = regexp.MustCompile(`^(.*\W)?(blank|placeholder|spacer|pixel|1x1|load(ing|er)|spinner|lazy(load)?|transparent)\.\w+$`)
	// candidate matches one image of a srcset, whose address may have commas.
	candidate = regexp.MustCompile(`([^\s,]\S*?)(?:,+(?:\s|$)|$|\s+([\d.]*)[^,]*)`)
)

func isLazySource(name string) bool {
	return strings.HasPrefix(name, "data-") && lazySource.MatchString(name)
}

func isPlaceholder(source string) bool {
	const longestName = 30
	source, _, _ = strings.Cut(source, "?")
	name := path.Base(source)
	return slices.Contains([]string{"", "#", "true", "false", "lazy", "0", "1"}, source) || strings.HasPrefix(source, "data:") ||
		strings.HasPrefix(source, "about:") || (len(name) <= longestName && placeholderName.MatchString(name))
}

// chooseSource sets src to the image that is shown in the end, since that of a lazy or responsive one may be a placeholder.
func chooseSource(image *html.Node) {
	for source := range sourcesOf(image) {
		if source = strings.TrimSpace(source); !isPlaceholder(strings.ToLower(source)) {
			setAttr(image, "src", source)
			return
		}
	}
}

var imageInNoscript = regexp.MustCompile(`(?i)^\s*<img\b[^>]*\ssrc=["']?([^"'\s>]+)`)

// sourcesOf yields the addresses that an image may have, the surest first.
func sourcesOf(image *html.Node) iter.Seq[string] {
	owners := []*html.Node{image}
	if image.Parent.DataAtom == atom.Picture {
		owners = append(owners, children(image.Parent, atom.Source)...)
	}
	ranks := []func(name string) bool{
		func(name string) bool { return isLazySource(name) && !strings.HasSuffix(name, "srcset") }, isLazySource,
		func(name string) bool { return name == "src" }, func(name string) bool { return name == "srcset" }, otherSource.MatchString,
	}
	return func(yield func(string) bool) {
		for _, owner := range owners {
			for _, fits := range ranks {
				for _, a := range owner.Attr {
					if isSet := strings.Contains(a.Key, "srcset"); fits(a.Key) && ((isSet && !yield(largest(a.Val))) || (!isSet && !yield(a.Val))) {
						return
					}
				}
			}
		}
		for _, other := range neighbours(image) {
			if source := imageInNoscript.FindStringSubmatch(firstText(other)); other.DataAtom == atom.Noscript && other != image.PrevSibling && source != nil {
				yield(html.UnescapeString(source[1]))
				return
			}
		}
	}
}

func largest(srcset string) (address string) {
	most := 0.0
	for _, image := range candidate.FindAllStringSubmatch(srcset, -1) {
		if size, _ := strconv.ParseFloat(cmp.Or(image[2], "1"), 64); size > most {
			address, most = image[1], size
		}
	}
	return address
}

// writeField keeps what a form's field shows. An empty box that can be clicked says nothing, and is often a menu's switch.
func writeField(field *html.Node) {
	text := attr(field, "value") + textOf(field)
	switch keyword(field, "type") {
	case "hidden", "password", "file", "image", "color":
		return
	case "checkbox", "radio":
		if text = ""; has(field, "checked") {
			text = Checked
		} else if has(field, "disabled") {
			text = Unchecked
		}
	}
	if text != "" {
		becomeText(field, " "+text+" ")
	}
}

// writeGauge writes a bar's value in place of the text for browsers that draw none.
func writeGauge(gauge *html.Node) {
	if value := attr(gauge, "value"); value != "" {
		becomeText(gauge, " "+value+"/"+cmp.Or(attr(gauge, "max"), "1")+" ")
	}
}

// writeDrawing keeps the words of an SVG: its text, or else the title of one that is an image.
func writeDrawing(svg *html.Node) {
	var words strings.Builder
	title := ""
	var gather func(node *html.Node, inText bool)
	gather = func(node *html.Node, inText bool) {
		switch isText := node.Data == "text" || node.Data == "foreignObject"; {
		case node.Type != html.ElementNode:
			if inText && node.Type == html.TextNode {
				words.WriteString(node.Data)
			}
		case node.DataAtom == atom.Title:
			if keyword(svg, "role") == "img" && !has(svg, "aria-hidden") {
				title = cmp.Or(title, textOf(node))
			}
		case node.Data != "defs" && node.Data != "symbol" && node.Data != "style" && attr(node, "display") != "none" && !isHidden(node, styleOf(node)):
			// A part that is given a place of its own starts a line.
			if isText || has(node, "x") || isBlock(node) || node.DataAtom == atom.Br {
				words.WriteByte(' ')
			}
			for child := range node.ChildNodes() {
				gather(child, inText || isText)
			}
		}
	}
	gather(svg, false)
	if text := cmp.Or(oneLine(words.String()), title); text != "" {
		becomeText(svg, " "+text+" ")
	}
}
