package synth

import "slices"

// pin gives the origins to the values, in their order, and returns those that are left.
func (w *want) pin(origins []int) []int {
	for _, item := range w.items {
		origins = item.pin(origins)
	}
	if w.kind >= listValue || len(origins) == 0 {
		return origins
	}
	if at := origins[0]; at > 0 && at < len(w.page.elements) {
		w.origin = w.page.elements[at]
	}
	return origins[1:]
}

// atOrigin keeps the places at or around a value's origin. If there are none the page has changed, and any may be meant.
func (w *want) atOrigin(places []place) []place {
	if w.origin == nil {
		return places
	}
	around := append(ancestorsOf(w.origin), w.origin)
	if pinned := filtered(places, func(at place) bool { return slices.Contains(around, at.node) }); len(pinned) > 0 {
		return pinned
	}
	return places
}

// Number is the first number in a text, as a script for this page would read it, or nil.
func (p *Page) Number(text string) any { return likeliest(numberCasts(p), text) }

// Date is like Number, for a date in the form 2024-01-31.
func (p *Page) Date(text string) any { return likeliest(dateCasts(p), text) }

func likeliest(casts []rule, text string) any {
	for _, cast := range cheapest(casts, len(casts)) {
		if value := cast.apply(text); value != nil {
			return value
		}
	}
	return nil
}
