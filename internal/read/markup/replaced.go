package markup

import (
	"cmp"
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
	lazySource  = regexp.MustCompile(`^data-((lazy|original|actual)-?)?(src|srcset)$|^data-(original|lazy|lazyload|echo)$`)
	placeholder = regexp.MustCompile(`(?i)^(data:|about:|#|$)|\b(blank|placeholder|spacer|pixel|1x1|loading|transparent)\.\w+$`)
	// candidate matches one image of a srcset, whose address may have commas.
	candidate = regexp.MustCompile(`([^\s,]\S*?)(?:,+(?:\s|$)|$|\s+([\d.]*)[^,]*)`)
)

// chooseSource sets src to the image that is shown in the end, since that of a lazy or responsive one may be a placeholder.
func chooseSource(image *html.Node) {
	owners := []*html.Node{image}
	if image.Parent.DataAtom == atom.Picture {
		owners = append(owners, children(image.Parent, atom.Source)...)
	}
	var sources []string
	for _, owner := range owners {
		for _, attribute := range owner.Attr {
			if lazySource.MatchString(attribute.Key) && strings.HasSuffix(attribute.Key, "srcset") {
				sources = append(sources, largest(attribute.Val))
			} else if lazySource.MatchString(attribute.Key) {
				sources = slices.Insert(sources, 0, strings.TrimSpace(attribute.Val))
			}
		}
		sources = append(sources, strings.TrimSpace(attr(owner, "src")), largest(attr(owner, "srcset")))
	}
	if at := slices.IndexFunc(sources, func(source string) bool { return !placeholder.MatchString(source) }); at >= 0 {
		setAttr(image, "src", sources[at])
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
	case "hidden", "password", "file", "image", "range", "color", "submit", "reset", "button":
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

// writeDrawing keeps the words of an SVG: its text, or else the title of one that is an image.
func writeDrawing(svg *html.Node) {
	var words []string
	title := ""
	for node := range svg.Descendants() {
		if node.Type == html.ElementNode && node.Data == "text" {
			words = append(words, textOf(node))
		} else if node.DataAtom == atom.Title && keyword(svg, "role") == "img" && !has(svg, "aria-hidden") {
			title = cmp.Or(title, textOf(node))
		}
	}
	if text := cmp.Or(strings.Join(words, " "), title); text != "" {
		becomeText(svg, " "+text+" ")
	}
}
