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

// HasGlobal reports whether the static engine models a global, ECMAScript's own included.
func HasGlobal(name string) bool {
	return listed(languageGlobals, name) || listed(webGlobals, name)
}

const languageGlobals = " Object Function Array String Number BigInt RegExp Date Boolean Reflect Math JSON Symbol Promise Iterator" +
	" Error AggregateError TypeError ReferenceError SyntaxError RangeError EvalError URIError Map Set WeakMap WeakSet" +
	" ArrayBuffer DataView Uint8Array Uint8ClampedArray Int8Array Uint16Array Int16Array Uint32Array Int32Array" +
	" Float16Array Float32Array Float64Array BigInt64Array BigUint64Array NaN undefined Infinity isNaN isFinite" +
	" parseInt parseFloat decodeURI decodeURIComponent encodeURI encodeURIComponent escape unescape "

const webGlobals = " globalThis window self top document location console fetch URL URLSearchParams DOMParser Node Element" +
	" HTMLElement NodeFilter XPathResult atob btoa setTimeout clearTimeout setInterval clearInterval queueMicrotask "

// listed looks a word up in a list that has a space on both sides of each word. Such lists
// cost nothing at start-up.
func listed(list, word string) bool {
	return !strings.Contains(word, " ") && strings.Contains(list, " "+word+" ")
}
