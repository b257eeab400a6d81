package document

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
)

// drawing writes the words of a shape, a chart or a SmartArt diagram, and the values that a chart shows.
func (d *draft) drawing(n *node) {
	switch name := n.XMLName.Local; {
	// A diagram has the same name for the element around its paragraphs.
	case name == "t" && n.Children == nil:
		d.text(n.Text)
	// A shape with an equation comes with a plain form too.
	case name == "Choice":
	case name == "ser":
		d.series(n)
	default:
		if name == "p" && n.hasText() {
			d.WriteString("<div>")
			defer d.WriteString("</div>")
		}
		for _, child := range n.Children {
			d.drawing(child)
		}
	}
}

// series writes a line such as "Sales: Q1 3; Q2 4;".
func (d *draft) series(series *node) {
	labels, values := points(cmp.Or(series.find("cat"), series.find("xVal"))), points(cmp.Or(series.find("val"), series.find("yVal")))
	d.WriteString("<div>")
	defer d.WriteString("</div>")
	if name := points(series.find("tx"))[0]; name != "" {
		d.text(name + ":")
	}
	for _, i := range slices.Sorted(maps.Keys(values)) {
		d.text(" " + labels[i] + " " + values[i] + ";")
	}
}

// points gives the values that a chart saved from its workbook, by their place.
func points(source *node) map[int]string {
	found := map[int]string{}
	var gather func(n *node)
	gather = func(n *node) {
		if value := n.find("v"); value != nil {
			place, _ := strconv.Atoi(n.attr("idx"))
			found[place] = cmp.Or(found[place], value.Text)
		}
		for _, child := range n.Children {
			gather(child)
		}
	}
	if source != nil {
		gather(source)
	}
	return found
}
