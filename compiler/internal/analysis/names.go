package analysis

import "strings"

// wordList is a list with a space on both sides of each word. Unlike a map it costs nothing at start-up.
type wordList string

func (w wordList) has(word string) bool {
	for rest := string(w); word != ""; {
		i := strings.Index(rest, word)
		if i < 0 {
			break
		}
		end := i + len(word)
		if i > 0 && rest[i-1] == ' ' && end < len(rest) && rest[end] == ' ' {
			return !strings.Contains(word, " ")
		}
		rest = rest[i+1:]
	}
	return false
}

// Globals, besides those of the static engine.
const (
	windowNames wordList = " window self globalThis top parent frames opener "
	// namespaces hold functions that affect only their arguments.
	namespaces wordList = " Array BigInt CSS Date Intl Iterator JSON Map Math Number Object Promise RegExp String Symbol URL" +
		" AbortSignal console "
	readingGlobals wordList = " Intl CSS WeakRef structuredClone getComputedStyle getSelection matchMedia scroll scrollTo scrollBy" +
		" requestAnimationFrame cancelAnimationFrame requestIdleCallback addEventListener removeEventListener" +
		" MutationObserver IntersectionObserver ResizeObserver PerformanceObserver AbortController AbortSignal" +
		" Request Response Headers FormData Blob FileReader TextDecoder TextEncoder XMLSerializer XPathEvaluator" +
		" Image Range Text Document NodeList HTMLCollection Event CustomEvent MouseEvent KeyboardEvent "
	// statefulGlobals are built in, but only their reading methods are harmless.
	statefulGlobals wordList = " navigator history performance screen crypto localStorage sessionStorage cookieStore indexedDB caches "
)

// Members that depend on rendering.
const (
	styleNames wordList = " innerText outerText getComputedStyle computedStyleMap checkVisibility styleSheets sheet" +
		" offsetParent getSelection "
	// Layout depends on styles, and on the sizes of images and fonts.
	layoutNames wordList = " offsetWidth offsetHeight offsetTop offsetLeft clientWidth clientHeight clientTop clientLeft" +
		" scrollWidth scrollHeight scrollTop scrollLeft scrollX scrollY pageXOffset pageYOffset getBoundingClientRect" +
		" getClientRects getBBox elementFromPoint elementsFromPoint scrollIntoView scrollTo scrollBy IntersectionObserver" +
		" ResizeObserver "
	imageNames wordList = " naturalWidth naturalHeight currentSrc drawImage "
	// imageElementNames are too common in data to count on anything but an element.
	imageElementNames wordList = " width height complete decode "
)

// Members of the DOM, by what they hold.
const (
	elementNames wordList = " body head documentElement activeElement scrollingElement parentElement parentNode offsetParent" +
		" firstChild lastChild firstElementChild lastElementChild nextSibling previousSibling nextElementSibling" +
		" previousElementSibling shadowRoot content form tHead tFoot caption currentNode singleNodeValue "
	collectionNames wordList = " rows cells tBodies options selectedOptions elements links images forms scripts anchors "
	platformNames   wordList = " classList relList style attributes implementation fonts styleSheets sheet "
	dataNames       wordList = " dataset textContent innerText innerHTML outerHTML nodeValue tagName className id href src title" +
		" alt cookie length "
	// loadingNames load another address when assigned to.
	loadingNames wordList = " src srcdoc location "
)

// methodKind is what a built-in method does.
type methodKind uint8

const (
	unlisted  methodKind = iota
	scalar               // reads its receiver and gives data
	iterating            // reads a list or a promise
	finding              // reads the DOM
	storing              // belongs to a container, and is harmless on the script's own
	editing              // belongs to a web API, and sends nothing
)

func methodOf(name string) methodKind {
	switch {
	case callbackNames.has(name) || listMethods.has(name):
		return iterating
	case scalarMethods.has(name):
		return scalar
	case findingMethods.has(name):
		return finding
	case storingMethods.has(name):
		return storing
	case editingMethods.has(name):
		return editing
	}
	return unlisted
}

const (
	scalarMethods wordList = " trim trimStart trimEnd trimLeft trimRight split replace replaceAll match matchAll includes startsWith" +
		" endsWith indexOf lastIndexOf join toLowerCase toUpperCase toLocaleLowerCase toLocaleUpperCase substring substr" +
		" charAt charCodeAt codePointAt padStart padEnd repeat normalize localeCompare toString valueOf toJSON toFixed" +
		" toPrecision toISOString getTime toLocaleString toLocaleDateString toLocaleTimeString hasOwnProperty has" +
		" getItem key now getEntries getEntriesByType getEntriesByName randomUUID isSubsetOf isSupersetOf isDisjointFrom "
	callbackNames wordList = " map flatMap forEach filter find findLast findIndex findLastIndex some every reduce reduceRight then" +
		" catch finally "
	listMethods wordList = " slice concat flat sort toSorted reverse toReversed with toSpliced at item namedItem entries keys values" +
		" toArray "
	storingMethods wordList = " push pop shift unshift splice fill add set get delete clear next take drop union intersection" +
		" difference symmetricDifference "

	collectionMethods wordList = " getElementsByTagName getElementsByTagNameNS getElementsByClassName "
	elementFinders    wordList = " querySelector closest getElementById cloneNode snapshotItem iterateNext nextNode previousNode" +
		" elementFromPoint "
	dataFinders wordList = " getAttribute getAttributeNS getAttributeNames hasAttribute hasAttributes hasChildNodes matches contains" +
		" compareDocumentPosition isEqualNode isSameNode getBoundingClientRect getClientRects getBBox checkVisibility" +
		" getPropertyValue "
	findingMethods = collectionMethods + elementFinders + dataFinders + " querySelectorAll getElementsByName getRootNode" +
		" getAttributeNode getNamedItem computedStyleMap elementsFromPoint assignedElements assignedNodes "

	elementEditors wordList = " createElement createElementNS createTextNode createDocumentFragment createHTMLDocument importNode" +
		" parseFromString appendChild removeChild replaceChild insertBefore cloneContents parentNode firstChild lastChild" +
		" nextSibling previousSibling "
	dataEditors    wordList = " json text arrayBuffer bytes getAll search test exec decode encode serializeToString toDataURL checkValidity "
	editingMethods          = elementEditors + dataEditors + " remove append prepend before after replaceWith replaceChildren" +
		" insertAdjacentText insertAdjacentElement insertAdjacentHTML setAttribute removeAttribute toggleAttribute toggle" +
		" setProperty removeProperty evaluate createTreeWalker createNodeIterator createRange selectNode selectNodeContents" +
		" setStart setEnd setStartAfter setStartBefore setEndAfter setEndBefore scroll scrollTo scrollBy scrollIntoView" +
		" addEventListener removeEventListener observe unobserve disconnect abort blob clone readAsText readAsDataURL" +
		" getContext drawImage "

	elementMethods = elementFinders + elementEditors
	dataMethods    = dataFinders + dataEditors

	// actionNames write whatever they are called on, unless the script defined them.
	actionNames wordList = " click submit requestSubmit dispatchEvent sendBeacon constructor "

	// arrayOnlyMethods are missing from a NodeList, and with forEach from an HTMLCollection.
	arrayOnlyMethods wordList = " map flatMap filter find findLast findIndex findLastIndex some every reduce reduceRight slice" +
		" concat flat sort toSorted reverse toReversed at includes indexOf lastIndexOf join push pop shift unshift splice "
)

// runsCode reports whether adding an element to the document can run code or navigate.
func runsCode(tag string) bool {
	return wordList(" script iframe frame object embed meta ").has(strings.ToLower(tag)) || strings.Contains(tag, "-")
}
