package static

import "strings"

const (
	useBrowser  = `Set the template's engine to "browser".`
	noRendering = `It depends on CSS and layout; read attributes instead, or set the template's engine to "browser".`
	noLocale    = `It depends on Chromium's locale data; return the plain value, or set the template's engine to "browser".`
	noEvents    = `The page's scripts do not run on the static engine, so nothing reacts; set the template's engine to "browser".`
)

// DeclinedMember reports whether a member or global of this name needs a browser whatever
// object it is read from, and what the author can do instead.
func DeclinedMember(name string) (advice string, ok bool) {
	switch name {
	case "innerText", "outerText":
		return `It depends on CSS; use textContent, or set the template's engine to "browser".`, true
	case "offsetWidth", "offsetHeight", "offsetTop", "offsetLeft", "offsetParent", "clientWidth", "clientHeight",
		"clientTop", "clientLeft", "scrollWidth", "scrollHeight", "scrollTop", "scrollLeft", "scrollX", "scrollY",
		"pageXOffset", "pageYOffset", "innerWidth", "innerHeight", "getBoundingClientRect", "getClientRects", "getBBox",
		"getComputedStyle", "computedStyleMap", "checkVisibility", "elementFromPoint", "elementsFromPoint",
		"matchMedia", "styleSheets", "naturalWidth", "naturalHeight":
		return noRendering, true
	case "currentSrc":
		return `It depends on which image was loaded; use src or srcset, or set the template's engine to "browser".`, true
	case "Intl", "toLocaleString", "toLocaleDateString", "toLocaleTimeString":
		return noLocale, true
	case "dispatchEvent", "requestSubmit", "scrollIntoView", "scrollTo", "scrollBy", "MutationObserver",
		"IntersectionObserver", "ResizeObserver", "requestAnimationFrame", "requestIdleCallback":
		return noEvents, true
	case "XMLHttpRequest":
		return `Use fetch, or set the template's engine to "browser".`, true
	case "localStorage", "sessionStorage", "indexedDB", "WebSocket", "contentDocument", "contentWindow":
		return useBrowser, true
	}
	return "", false
}

// listed looks a word up in a list that has a space before each word. Such lists cost nothing at start-up.
func listed(list, word string) bool {
	for word != "" && !strings.Contains(word, " ") {
		at := strings.Index(list, " "+word)
		if at < 0 {
			break
		}
		if list = list[at+1+len(word):]; list == "" || list[0] == ' ' {
			return true
		}
	}
	return false
}
