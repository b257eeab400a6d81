package outline

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/compiler/extract"
	"apimemcp/compiler/words"
	"apimemcp/runtime/template"
)

const (
	maxKeptItems   = 20
	maxKeptMembers = 200
	maxKeptDepth   = 32
	maxShownKinds  = 4
	maxShapeText   = 48
)

// value is the part of a JSON value that a shape may show, in the order of its source.
type value struct {
	// key is its name in the object that holds it.
	key string
	// opener is '{' or '[', or zero for a scalar.
	opener json.Delim
	scalar string
	// children are the first of count members or items.
	children []*value
	count    int
	// size is the length of its source, which is the best hint of where the data is.
	size int64
}

func parseValue(text []byte) (*value, error) {
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		return nil, err
	}
	return valueOf(gjson.ParseBytes(text), 0), nil
}

func valueOf(source gjson.Result, depth int) *value {
	v := &value{size: int64(len(source.Raw))}
	switch source.Type {
	case gjson.String:
		v.scalar = extract.Quote(clip(source.Str, maxShapeText))
	case gjson.JSON:
		v.opener = json.Delim(source.Raw[0])
		limit := maxKeptMembers
		if source.IsArray() {
			limit = maxKeptItems
		}
		for key, member := range source.ForEach {
			if v.count++; v.count > limit || depth == maxKeptDepth {
				continue
			}
			child := &value{scalar: template.Redacted}
			if !words.IsSecretMember(key.Str) {
				child = valueOf(member, depth+1)
			}
			child.key, v.children = key.Str, append(v.children, child)
		}
	default:
		v.scalar = clip(source.Raw, maxShapeText)
	}
	return v
}

// kind is the same for values that have the same keys, down to a depth.
func (v *value) kind(depth int) string {
	if v.opener != '{' || depth == 0 {
		return string(v.opener)
	}
	var keys strings.Builder
	for _, member := range v.children {
		keys.WriteString(member.key + ":" + member.kind(depth-1) + ",")
	}
	return keys.String()
}

// shape writes the value like a JavaScript literal of about budget bytes, as in
// {total:40,items:[{id:1,name:'Ash'},…39 more]}. Being text, it keeps every digit of a number.
func (v *value) shape(budget int) string {
	if len(v.children) == 0 || budget < 24 {
		return v.stub()
	}
	shown := v.choose(budget)
	parts := make(map[*value]string, len(shown))
	for _, child := range shown {
		parts[child] = child.stub()
		budget -= len(v.label(child)) + len(parts[child]) + 1
	}
	// What the stubs leave goes to the largest containers first.
	containers := largestContainers(shown)
	var remaining int64
	for _, child := range containers {
		remaining += child.size
	}
	for _, child := range containers {
		share := int(int64(budget) * (child.size + remaining) / (2 * remaining))
		expanded := child.shape(len(parts[child]) + share)
		budget -= len(expanded) - len(parts[child])
		parts[child], remaining = expanded, remaining-child.size
	}

	var written []string
	for _, child := range v.children {
		if part, ok := parts[child]; ok {
			written = append(written, v.label(child)+part)
		}
	}
	if more := v.count - len(shown); more > 0 {
		written = append(written, fmt.Sprintf("…%d more", more))
	}
	return v.enclose(strings.Join(written, ","))
}

// choose picks the children that a shape names: an item of each kind, or the members that fit.
func (v *value) choose(budget int) []*value {
	if v.opener == '[' && v.children[0].opener == 0 {
		return first(v.children, min(3, budget/24))
	}
	var chosen []*value
	if v.opener == '[' || v.isIndex() {
		seen := map[string]bool{}
		for _, item := range v.children {
			// JSON-LD lists things of different types together.
			kind := ""
			if at := slices.IndexFunc(item.children, func(member *value) bool { return member.key == "@type" }); at >= 0 {
				kind = item.children[at].scalar
			}
			if !seen[kind] {
				seen[kind], chosen = true, append(chosen, item)
			}
		}
		return first(chosen, maxShownKinds)
	}
	containers := largestContainers(v.children)
	if len(containers) > 0 && containers[0].size > v.size/2 {
		budget /= 2
	}
	for _, member := range slices.Concat(first(containers, 2), v.children) {
		if cost := len(v.label(member)) + len(member.stub()) + 1; !slices.Contains(chosen, member) && (cost <= budget || chosen == nil) {
			chosen, budget = append(chosen, member), budget-cost
		}
	}
	return chosen
}

// isIndex reports whether an object is a list of like records, keyed by their ids.
func (v *value) isIndex() bool {
	return len(v.children) > 3 && !slices.ContainsFunc(v.children, func(member *value) bool {
		return member.opener != '{' || member.kind(1) != v.children[0].kind(1)
	})
}

func largestContainers(values []*value) []*value {
	containers := slices.DeleteFunc(slices.Clone(values), func(child *value) bool { return child.count == 0 })
	slices.SortStableFunc(containers, func(a, b *value) int { return cmp.Compare(b.size, a.size) })
	return containers
}

func (v *value) label(child *value) string {
	if v.opener == '[' {
		return ""
	}
	return extract.PropertyKey(clip(child.key, maxShapeText)) + ":"
}

// stub is the shortest form of a value.
func (v *value) stub() string {
	switch {
	case v.opener == 0:
		return v.scalar
	case v.count == 0:
		return v.enclose("")
	case v.opener == '[':
		return fmt.Sprintf("[…%d]", v.count)
	}
	return "{…}"
}

func (v *value) enclose(text string) string {
	if v.opener == '[' {
		return "[" + text + "]"
	}
	return "{" + text + "}"
}
