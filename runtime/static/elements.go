package static

import (
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/dop251/goja"
	"golang.org/x/net/html/atom"

	"apimemcp/runtime/static/dom"
)

// elementModel covers the interfaces of particular elements, and the objects that only they give out.
func elementModel(name string) model {
	switch name {
	case "HTMLFormElement":
		return formModel()
	case "HTMLSelectElement":
		return selectModel()
	case "CSSStyleDeclaration":
		return model{members: styleMembers()}
	case "HTMLElement", "SVGElement", "MathMLElement":
		return model{members: sharedElementMembers().with(tagMembers(name))}
	}
	return model{members: tagMembers(name)}
}

func sharedElementMembers() members {
	return members{
		"dataset": sameObject(func(o *object) any { return o.part("DOMStringMap", nil) }),
		"style":   sameObject(func(o *object) any { return o.part("CSSStyleDeclaration", nil) }),
	}
}

// reflections makes the members that show attributes as text, as resolved URLs and as flags.
func reflections(texts, urls, flags string) members {
	return reflected(reflectText, texts).with(reflected(reflectURL, urls), reflected(reflectFlag, flags))
}

func tagMembers(name string) members {
	switch strings.TrimSuffix(strings.TrimPrefix(name, "HTML"), "Element") {
	case "":
		return reflections("title lang accessKey", "", "inert").with(members{
			"dir": getter(func(o *object) any { return directionOf(o.node) }),
			"hidden": getter(func(o *object) any {
				if dom.EqualFoldASCII(attr(o.node, "hidden"), "until-found") {
					return "until-found"
				}
				return o.node.HasAttr("hidden")
			}),
		})
	case "Anchor":
		return reflections("target download rel rev hreflang type name", "", "").with(hyperlinkMembers(), members{"text": textContentMember()})
	case "Area":
		return reflections("target download rel alt coords shape", "", "").with(hyperlinkMembers())
	case "Image":
		return reflections("alt srcset sizes useMap name align border", "src longDesc", "isMap").with(members{
			"decoding": reflectKeyword("decoding", "auto", "sync async"),
			"loading":  reflectKeyword("loading", "auto", "lazy eager"),
		})
	case "Link":
		return reflections("rel rev media hreflang type target charset integrity imageSrcset imageSizes", "href", "").
			with(members{"relList": tokenList("rel"), "sizes": tokenList("sizes")})
	case "Meta":
		return reflections("name content httpEquiv=http-equiv media scheme", "", "")
	case "Base":
		return reflections("target", "", "").with(members{"href": getter(func(o *object) any {
			return o.parseAgainst(o.urlOf(o.node.Doc), attr(o.node, "href"), o.node.Doc).href
		})})
	case "Script":
		return reflections("type charset integrity", "src", "defer noModule").with(members{
			"text":        getter(func(o *object) any { return childText(o.node) }),
			"textContent": getter(textContentMember().get),
			"async": getter(func(o *object) any {
				// A script that the parser has not started is async, whatever its attribute says.
				if o.treeEdits > 0 || o.node.Root() != &o.page.Document.Node || o.node.FirstChild == nil && !o.node.HasAttr("src") {
					o.declineMember(o.class.name, "async")
				}
				return o.node.HasAttr("async")
			}),
		})
	case "Style":
		return reflections("media type", "", "")
	case "Title":
		return members{"text": getter(func(o *object) any { return childText(o.node) })}
	case "Template":
		return members{"content": getter(func(o *object) any { return o.node.Content })}
	case "IFrame":
		return reflections("name srcdoc width height allow", "src", "allowFullscreen")
	case "Frame":
		return reflections("name", "src", "")
	case "Embed":
		return reflections("type name width height", "src", "")
	case "Object":
		return reflections("type name width height", "data", "")
	case "Param":
		return reflections("name value type", "", "")
	case "Media":
		return reflections("", "src", "autoplay controls loop")
	case "Video":
		return reflections("", "poster", "playsInline").with(members{"width": reflectInteger("width", 0, 0), "height": reflectInteger("height", 0, 0)})
	case "Source":
		return reflections("type srcset sizes media", "src", "")
	case "Track":
		return reflections("label srclang", "src", "default")
	case "Time":
		return reflections("dateTime", "", "")
	case "Data":
		return reflections("value", "", "")
	case "Mod":
		return reflections("dateTime", "cite", "")
	case "Quote":
		return reflections("", "cite", "")
	case "Details":
		return reflections("name", "", "open")
	case "Dialog":
		return reflections("", "", "open")
	case "Map", "Slot":
		return reflections("name", "", "")
	case "Font":
		return reflections("color face size", "", "")
	case "Div", "Paragraph", "Heading", "TableCaption", "Legend":
		return reflections("align", "", "")
	case "UList":
		return reflections("type", "", "")
	case "OList":
		return reflections("type", "", "reversed").with(members{"start": reflectInteger("start", 1, math.MinInt32)})
	case "LI":
		return reflections("type", "", "").with(members{"value": reflectInteger("value", 0, math.MinInt32)})
	case "Table", "TableSection", "TableRow", "TableCell", "TableCol":
		return tableMembers(name)
	case "SVG":
		return members{"className": animatedString("class")}
	case "SVGA", "SVGUse", "SVGImage":
		return members{"href": animatedString("href", "xlink:href")}
	case "SVGAnimatedString":
		value := getter(func(o *object) any {
			keys := o.state.([]string)
			return attr(o.node, keys[max(slices.IndexFunc(keys, o.node.HasAttr), 0)])
		})
		return members{"baseVal": value, "animVal": value}
	}
	return controlMembers(name)
}

// animatedString shows the first of the attributes that is present.
func animatedString(keys ...string) *member {
	return sameObject(func(o *object) any { return o.part("SVGAnimatedString", keys) })
}

func hyperlinkMembers() members {
	href := reflectURL("href")
	return urlParts(func(o *object) *address {
		if reference, ok := o.node.Attr("href"); ok {
			return o.resolve(o.node, reference)
		}
		return &address{invalid: true}
	}).with(members{
		"href":     href,
		"toString": method(0, func(o *object, _ goja.FunctionCall) any { return href.get(o) }),
		"relList":  tokenList("rel"),
	})
}

func tableMembers(name string) members {
	children := func(tags ...atom.Atom) *member {
		return tagCollection(func(parent *dom.Node) iter.Seq[*dom.Node] { return withTag(parent.Children(), tags...) })
	}
	child := func(tag atom.Atom) *member {
		return getter(func(o *object) any { return first(withTag(o.node.Children(), tag)) })
	}
	switch name {
	case "HTMLTableElement":
		return reflections("align bgColor border cellPadding cellSpacing summary width", "", "").with(members{
			"caption": child(atom.Caption), "tHead": child(atom.Thead), "tFoot": child(atom.Tfoot),
			"tBodies": children(atom.Tbody),
			"rows":    tagCollection(tableRows),
		})
	case "HTMLTableSectionElement":
		return reflections("align vAlign", "", "").with(members{"rows": children(atom.Tr)})
	case "HTMLTableRowElement":
		return reflections("align bgColor vAlign", "", "").with(members{
			"cells": children(atom.Td, atom.Th),
			"rowIndex": getter(func(o *object) any {
				if parent := o.node.Parent; parent != nil && isTableSection(parent) {
					return o.positionIn(parent.Parent, "rows", atom.Table)
				}
				return o.positionIn(o.node.Parent, "rows", atom.Table)
			}),
			"sectionRowIndex": getter(func(o *object) any {
				return o.positionIn(o.node.Parent, "rows", atom.Table, atom.Thead, atom.Tbody, atom.Tfoot)
			}),
		})
	case "HTMLTableCellElement":
		return reflections("abbr align bgColor headers height vAlign width", "", "noWrap").with(members{
			"colSpan":   reflectSpan("colspan", 1, 1000),
			"rowSpan":   reflectSpan("rowspan", 0, 65534),
			"scope":     reflectKeyword("scope", "", "row col rowgroup colgroup"),
			"cellIndex": getter(func(o *object) any { return o.positionIn(o.node.Parent, "cells", atom.Tr) }),
		})
	}
	return reflections("align width", "", "").with(members{"span": reflectSpan("span", 1, 1000)})
}

// positionIn is the index of o's node in a collection of the owner, if that has one of the tags.
func (o *object) positionIn(owner *dom.Node, collection string, tags ...atom.Atom) int {
	if owner == nil || !slices.Contains(tags, owner.Tag) {
		return -1
	}
	return o.unwrap(o.wrap(owner).Get(collection)).indexOf(o.node)
}

func isTableSection(element *dom.Node) bool {
	return element.Tag == atom.Thead || element.Tag == atom.Tbody || element.Tag == atom.Tfoot
}

func tableRows(table *dom.Node) iter.Seq[*dom.Node] {
	var rows []*dom.Node
	for _, section := range []atom.Atom{atom.Thead, atom.Tbody, atom.Tfoot} {
		for child := range table.Children() {
			if child.Tag == section {
				rows = slices.AppendSeq(rows, withTag(child.Children(), atom.Tr))
			} else if child.Tag == atom.Tr && section == atom.Tbody {
				rows = append(rows, child)
			}
		}
	}
	return slices.Values(rows)
}
