package pick

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"apimemcp/runtime/fault"
)

// Limits on a selection.
const (
	MaxDepth = 32
	MaxBytes = 8 << 10
)

// Parse reads paths such as `total`, `results[].{id,title}`, `a.b[0]` and `"odd key"`. One
// string may hold several, separated by commas. With no path, the selection keeps everything.
func Parse(paths []string) (*Selection, error) {
	selection := &Selection{}
	size := 0
	for _, text := range paths {
		if size += len(text); size > MaxBytes {
			return nil, fault.New(fault.InvalidInput, "The select paths are longer than %d KB in all.", MaxBytes>>10)
		}
		p := parser{selection: selection, text: text}
		if p.skipSpace(); p.at == len(text) {
			continue
		}
		if err := p.list(place{node: &selection.root}); err != nil {
			return nil, err
		}
		if p.at < len(text) {
			return nil, p.fail(`expected ".", "[" or ","; put a key with spaces or punctuation in quotes`)
		}
	}
	return selection, nil
}

type parser struct {
	selection *Selection
	text      string
	at        int
}

// place is where the steps read so far lead.
type place struct {
	*node
	spelt string
	depth int
}

func (p *parser) list(from place) error {
	for {
		p.skipSpace()
		if err := p.path(from); err != nil {
			return err
		}
		if p.skipSpace(); !p.take(",") {
			return nil
		}
	}
}

func (p *parser) path(here place) (err error) {
	for first := true; err == nil; first = false {
		dotted := p.take(".")
		switch {
		case here.depth > MaxDepth:
			return p.fail("a path may have at most " + strconv.Itoa(MaxDepth) + " steps")
		case p.take("{"):
			return p.group(here)
		case p.take("["):
			here, err = p.bracket(here)
		case first || dotted:
			here, err = p.key(here)
		default:
			p.end(here)
			return nil
		}
		here.depth++
	}
	return err
}

func (p *parser) end(here place) {
	if !here.isEnd {
		here.isEnd, here.path = true, len(p.selection.paths)
		p.selection.paths = append(p.selection.paths, here.spelt)
	}
}

func (p *parser) group(here place) error {
	here.depth++
	if err := p.list(here); err != nil {
		return err
	}
	if !p.take("}") {
		return p.fail(`expected "," or "}"; put a key with spaces or punctuation in quotes`)
	}
	return nil
}

func (p *parser) bracket(here place) (next place, err error) {
	next = here
	digits := p.span(func(r rune) bool { return r >= '0' && r <= '9' })
	switch index, numberErr := strconv.Atoi(digits); {
	case numberErr == nil:
		next.node, next.spelt = child(&here.indexes, index), here.spelt+"["+digits+"]"
	case digits != "":
		p.at -= len(digits)
		err = p.fail("the index is too large")
	case p.atQuote():
		next, err = p.key(here)
	default:
		p.take("*")
		if here.each == nil {
			here.each = &node{}
		}
		next.node, next.spelt = here.each, here.spelt+"[]"
	}
	if err == nil && !p.take("]") {
		err = p.fail(`expected "]", as in items[] or items[0]`)
	}
	return next, err
}

func (p *parser) key(here place) (place, error) {
	start := p.at
	name, err := p.name()
	if here.spelt != "" {
		here.spelt += "."
	}
	here.node, here.spelt = child(&here.keys, name), here.spelt+p.text[start:p.at]
	return here, err
}

func (p *parser) name() (name string, err error) {
	rest := p.text[p.at:]
	switch {
	case !p.atQuote():
		if name = p.span(func(r rune) bool { return !unicode.IsSpace(r) && !strings.ContainsRune(`.,[]{}"'`, r) }); name == "" {
			err = p.fail("expected a key")
		}
		return name, err
	case rest[0] == '"':
		if decoder := json.NewDecoder(strings.NewReader(rest)); decoder.Decode(&name) == nil {
			p.at += int(decoder.InputOffset())
			return name, nil
		}
	default:
		if name, _, closed := strings.Cut(rest[1:], "'"); closed {
			p.at += len(name) + 2
			return name, nil
		}
	}
	return "", p.fail("the quoted key is not closed, or has a bad escape")
}

func child[K comparable](children *map[K]*node, key K) *node {
	if *children == nil {
		*children = map[K]*node{}
	}
	if (*children)[key] == nil {
		(*children)[key] = &node{}
	}
	return (*children)[key]
}

func (p *parser) atQuote() bool {
	return p.at < len(p.text) && (p.text[p.at] == '"' || p.text[p.at] == '\'')
}

func (p *parser) take(token string) bool {
	found := strings.HasPrefix(p.text[p.at:], token)
	if found {
		p.at += len(token)
	}
	return found
}

func (p *parser) span(belongs func(rune) bool) string {
	start := p.at
	p.at = len(p.text) - len(strings.TrimLeftFunc(p.text[start:], belongs))
	return p.text[start:p.at]
}

func (p *parser) skipSpace() { p.span(unicode.IsSpace) }

func (p *parser) fail(problem string) error {
	return fault.New(fault.InvalidInput, "The select path %.200q is wrong at character %d: %s.", p.text, utf8.RuneCountInString(p.text[:p.at])+1, problem)
}
