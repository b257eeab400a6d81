package compiler

import (
	"fmt"
	"strings"

	"apimemcp/compiler/diag"
	"apimemcp/runtime/template"
)

func (c *settingsCheck) paginate(given *template.Paginate, engine template.Engine) *template.Paginate {
	if given == nil {
		return nil
	}
	const field = "paginate"
	paging, ways := *given, 0
	for _, chosen := range []bool{strings.TrimSpace(paging.Next) != "", strings.TrimSpace(paging.Param) != "", paging.Scroll} {
		if chosen {
			ways++
		}
	}
	if ways != 1 || paging.Cursor != "" {
		c.refuse(diag.InvalidSetting, field, "paginate must have exactly one of next, param and scroll.",
			`Write {"next": "a.next"} for a link or button, {"param": "page"} for a number in the URL, or {"scroll": true} for a feed.`)
	}
	paging.Next = c.selector(field+".next", markXPath(strings.TrimSpace(paging.Next)), engine)
	if paging.Param = c.text(field+".param", paging.Param, maxSettingLength); strings.ContainsAny(paging.Param, "?&=#{}") {
		c.refuse(diag.InvalidSetting, field+".param", quote(paging.Param)+" is not the name of a query parameter.", `Give the name alone, such as "page".`)
	}
	c.maxPages(paging.MaxPages)
	return &paging
}

func (c *settingsCheck) maxPages(pages int) {
	if pages < 0 || pages > template.MostPages {
		c.refuse(diag.InvalidSetting, "paginate.maxPages", fmt.Sprintf("maxPages is %d; it must be from 1 to %d.", pages, template.MostPages),
			fmt.Sprintf("Leave it out for the default of %d.", template.DefaultMaxPages))
	}
}
