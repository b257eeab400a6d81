package dom_test

import (
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"apimemcp/runtime/static/dom"
)

// grammar maps a rule's name to its alternatives, which "¦" separates. They use other rules as «name».
type grammar map[string]string

type generator struct{ *rand.Rand }

// newGenerator is seeded with 1, or with APIMEMCP_PARITY_SEED to explore other cases.
func newGenerator(t *testing.T) generator {
	t.Helper()
	seed, err := strconv.ParseUint(os.Getenv("APIMEMCP_PARITY_SEED"), 10, 64)
	if err != nil {
		seed = 1
	}
	return generator{rand.New(rand.NewPCG(seed, 0))}
}

func pick[T any](g generator, from []T) T { return from[g.IntN(len(from))] }

var ruleUse = regexp.MustCompile(`«\w+»`)

// expand derives a text from a rule. Past a depth it takes each rule's first alternative, which must lead to an end.
func (g generator) expand(rules grammar, name string, depth int) string {
	alternatives := strings.Split(rules[name], "¦")
	chosen := pick(g, alternatives)
	if depth < 0 && strings.Contains(chosen, "«") {
		chosen = alternatives[0]
	}
	return ruleUse.ReplaceAllStringFunc(chosen, func(use string) string {
		return g.expand(rules, strings.Trim(use, "«»"), depth-1)
	})
}

func (g generator) repeat(rules grammar, name string, most int) string {
	var out strings.Builder
	for range 1 + g.IntN(most) {
		out.WriteString(g.expand(rules, name, 6))
	}
	return out.String()
}

// damage sometimes drops a character of text, adds one of these, or cuts the text short.
func (g generator) damage(text, characters string) string {
	runes := []rune(text)
	at := g.IntN(len(runes) + 1)
	switch g.IntN(12) {
	case 0:
		return string(runes[:at])
	case 1:
		return string(runes[:at]) + string(runes[min(at+1, len(runes)):])
	case 2:
		return string(runes[:at]) + string(pick(g, []rune(characters))) + string(runes[at:])
	}
	return text
}

// node picks the number of a node of one of these types. The first type must occur.
func (g generator) node(tr *trial, types ...dom.Type) int {
	for {
		if i := g.IntN(len(tr.nodes)); slices.Contains(types, tr.nodes[i].Type) {
			return i
		}
	}
}

func words(s string) string { return strings.Join(strings.Fields(s), "¦") }

// soup makes markup with little regard for what may nest. Each theme dwells on one part of the parser.
var soup = grammar{
	"any":    "<«tag»«attrs»>¦<«tag»>¦<«tag»«attrs»/>¦</«tag»>¦</«tag»>¦«text»¦«oddity»¦«tables»¦«formatting»¦«foreign»¦«forms»",
	"tables": "«text»¦<«tableTag»>¦<«tableTag»>¦<«tableTag»>¦</«tableTag»>¦<table>¦ ¦«formatting»¦<input type=hidden>¦<!--c-->",
	"formatting": "«text»¦<«inlineTag»«attrs»>¦<«inlineTag»>¦<«inlineTag»>¦</«inlineTag»>¦</«inlineTag»>¦<«blockTag»>¦</«blockTag»>¦<b x y>¦<b y x>¦<a " +
		"is>«text»<img></a>",
	"foreign": "«text»¦<svg«attrs»>¦<math>¦<«foreignTag»«attrs»>¦<«foreignTag»/>¦</«foreignTag»>¦</svg>¦<![CDATA[«text»]]>¦«formatting»¦<«tag»>¦</«tag»>",
	"forms": "«control»¦«control»¦«control»¦<form " +
		"id=f>¦<form>¦</form>¦</form>¦<table>¦<td>¦</table>¦<div>¦</div>¦<b>¦</b>¦</select>¦</option>¦</optgroup>¦«formatting»",
	"control": "<input type=radio name=r checked>¦<input type=RADIO name=r>¦<input type=radio name=s checked«flag»>¦<input " +
		"type=«inputType»«flag»«flag»>¦<select«flag»>¦<select>¦" +
		"<option«flag»>¦<option>o¦<option selected>¦<optgroup«flag»>¦<fieldset«flag»>¦<legend>¦<button«flag»>b</button>¦<textarea«flag»></textarea>¦<hr>¦<datalist>",
	"inputType": words("text checkbox hidden range color submit image reset button file date x"),
	"flag":      "¦ disabled¦ disabled¦ checked¦ selected¦ multiple¦ required¦ size=2¦ size=' +1x'¦ size=0¦ size=4294967295¦ form=f",
	"raw":       "<«rawTag»>¦</«rawTag»>¦</«rawTag» x='>'>¦<script>¦</script>¦<!--¦-->¦<¦-¦>¦«text»¦<pre>¦\n¦</b>¦&#10;¦&#13;¦<svg>¦</svg>",
	"tokens":    "<a¦<b¦<p¦</p¦ ¦ ¦x¦Y¦href¦=¦=¦\"¦'¦/¦>¦>¦<¦<!¦<?¦?¦--¦-¦!¦&amp¦;¦\r¦\n¦<svg¦xml¦</",
	"tidy": "«text»¦«text»¦<br>¦<input«flag»>¦<div«attrs»>«tidy»«tidy»</div>¦<a«attrs»>«tidy»«tidy»</a>¦<p>«tidy»«tidy»</p>¦" +
		"<b«attrs»>«tidy»</b>¦<li>«tidy»</li>¦" +
		"<ul><li>«tidy»</li>" +
		"</ul>¦<ol>«tidy»</ol>¦<span>«tidy»</span>¦<footer>«tidy»</footer>¦<option>«text»</option>¦<button>«tidy»</button>¦<label>«tidy»</label>¦<select«flag»>" +
		"<option«flag»>«text»</option>«text»<option«flag»></option></select>",
	"tag": "«blockTag»¦«inlineTag»¦«tableTag»¦«rawTag»¦" + words(`html head body frameset frame base link meta template template
		span x-y br hr img image input select option optgroup form ruby rb rt rp rtc area embed wbr param source keygen label details
		summary dialog search menu main applet sarcasm DIV isindex menuitem command legend datalist bgsound basefont`),
	"blockTag":   words("div div p p li ul dd dt h1 h2 pre listing button address object marquee center section span"),
	"inlineTag":  words("a a b b i font nobr em"),
	"tableTag":   words("table tr tr td td th tbody thead tfoot caption colgroup col template form select"),
	"rawTag":     words("script style title textarea noscript noframes noembed xmp iframe SCRIPT"),
	"foreignTag": words("g g path a title desc foreignObject lineargradient clipPath fedropshadow style script mi mtext mglyph annotation-xml svg font image"),
	"attrs":      "¦«attr»¦«attr»«attr»¦«attr»«attr»«attr»",
	"attr": " «attrName»¦ «attrName»=«value»¦ «attrName»=\"«text»\"¦\r\n«attrName»=\"«text»«text»«text»\"¦\n«attrName» = '«value»'¦ encoding=text/html¦ " +
		"shadowrootmode=open",
	"attrName": words("id class href HREF title color viewbox xlink:href xml:lang xml:base xmlns xmlns:xlink definitionurl data-x nonce é =x"),
	"value":    words("a b A 1 /x/ ?a=1&copy=2 &amp; &lt <b"),
	"text":     "x¦y z¦ ¦\n¦\r\n¦\r¦\rx\n¦&amp;¦&nbsp;¦&notit;¦&#x80;¦&#0;¦&#;¦a<1¦>¦é😀¦\f",
	"oddity": "<!--«text»-->¦<!-->¦<«tag» is=x-y>¦<!--a--!>¦<!x>¦</ x>¦</>¦<?pi «text»?>¦<?xml v?>¦<![CDATA[x]]>¦«doctype»¦<template " +
		"shadowrootmode=closed>s</template>",
	"prologue": "¦¦<!doctype html>¦<!doctype html>¦«doctype»¦«doctype»<p><table>¦ <!--c-->«doctype»¦«text»«doctype»",
	"doctype":  "<!DOCTYPE «rootName»>¦<!doctype«rootName»>¦<!DOCTYPE «rootName» PUBLIC «id»>¦<!DOCTYPE html public«id» «id»>¦<!DOCTYPE html SYSTEM «id» «value»>",
	"rootName": "html¦HTML¦svg¦",
	"id": `""¦x¦"a&amp;b"¦'-//W3C//DTD HTML 4.01//EN'¦"-//W3C//DTD HTML 4.01 Transitional//EN"¦"-//W3C//DTD XHTML 1.0 Transitional//EN"¦"HTML"¦` +
		`"-//W3C//DTD HTML 3.2 Final//EN"¦"-/W3C/DTD HTML 4.0 Transitional/EN"¦"http://www.ibm.com/data/dtd/v11/ibmxhtml1-transitional.dtd"¦"open`,
}

func (g generator) soup() string {
	theme := pick(g, []string{"any", "any", "tables", "formatting", "foreign", "forms", "raw", "tokens", "tidy"})
	return g.damage(g.repeat(soup, theme, pick(g, []int{3, 24, 24, 48})), "<>/\"' =")
}

// pages makes well-nested markup from few names, so that selectors and paths often match.
var pages = grammar{
	"page":    "«doctype»<html lang=«lang»>«nodes»«nodes»«nodes»",
	"doctype": "<!doctype html>¦<!doctype html>¦",
	"nodes":   "«leaf»¦«node»«node»¦«node»«node»«node»¦«node»«node»«node»«node»",
	"node": "«leaf»¦«leaf»¦<div«attrs»>«nodes»</div>¦<div«attrs»>«nodes»</div>¦<span«attrs»>«nodes»</span>¦<x-y«attrs»>«nodes»</x-y>¦<p«attrs»>«text»</p>¦" +
		"<template>«nodes»</template>¦<fieldset«flag»><legend>«leaf»</legend>«nodes»</fieldset>¦" +
		"<svg viewBox=a«attrs»><linearGradient«attrs»/><a xlink:href=a /><a«attrs»/><foreignObject xml:lang=de>«leaf»</foreignObject></svg>",
	"leaf": "«text»¦<p«attrs»></p>¦<a«attrs»>«text»</a>¦<!--a-->¦<?pi a?>¦<input type=«inputType»«flag»«flag»>¦<link«attrs»>¦<span is=x-y></span>¦<button«flag»>" +
		"</button>¦<details«flag»></details>¦" +
		"<select«flag»><option«flag»>a<optgroup«flag»><option«flag»>b</select>¦<math«attrs»><mi«attrs»>a</mi></math>¦<textarea«flag»>" +
		"</textarea>¦<output«flag»></output>",
	"attrs":     "¦ «attr»¦ «attr» «attr»",
	"attr":      "class=«value»¦class=«value»¦id=«value»¦href=«value»¦type=«value»¦data-x=«value»¦lang=«lang»¦xmlns=a",
	"value":     `a¦a¦b¦A¦"a b"¦a-b¦""¦" "¦1¦2¦é¦md:flex`,
	"lang":      `en¦en-US¦de¦EN¦""`,
	"text":      "a¦b¦ a  b ¦1¦ 2.5 ¦-3¦ ¦é😀¦",
	"inputType": soup["inputType"],
	"flag":      soup["flag"] + "¦ open",
}

var selectors = grammar{
	"list":       "«complex»¦«complex»¦«complex»¦«complex», «complex»¦ «complex» ",
	"complex":    "«compound»¦«compound»¦«compound»«combinator»«complex»",
	"combinator": " ¦ ¦ > ¦>¦ + ¦~¦ ~ ¦ /**/ ",
	"compound":   "«type»¦«type»«simple»¦«simple»¦«simple»¦«simple»«simple»",
	"type":       words(`div div div span p p a * * DIV x-y input option svg linearGradient lineargradient foreignObject mi *|a *|* |a svg|a \64iv html`),
	"simple":     "«name»¦«name»¦«attribute»¦«attribute»¦:«state»¦:«state»¦«function»¦«function»¦«function»¦«odd»",
	"name":       `.a¦.a¦.b¦.A¦#a¦#A¦#b¦.\31 ¦#\31¦.md\:flex¦.é¦.a-b¦.a\ b`,
	"attribute":  "[«attrName»]¦[«attrName»«operator»«value»]¦[ «attrName» «operator» «value» «flag»]",
	"attrName":   words(`class class id href type data-x lang TYPE viewBox viewbox *|href *|type |href xlink\:href xml\:lang *|lang xmlns *|xmlns`),
	"operator":   words("= = ~= |= ^= $= *="),
	"value":      `a¦A¦"a"¦'b'¦"a b"¦""¦" "¦en¦TEXT¦"É"¦1¦"\61"`,
	"flag":       words("i i I s"),
	"state": words(`root empty first-child last-child only-child first-of-type last-of-type only-of-type link any-link -webkit-any-link
		visited disabled enabled required optional defined open checked scope scope FIRST-CHILD`),
	"function": ":not(«list»)¦:is(«list»)¦:where(«list»)¦:has(«complex»)¦:has(«combinator»«list»)¦:«nth»(«formula»)¦:«nth»(«formula»)¦" +
		":«nth»(«formula» «of» «list»)¦:lang(«lang»)",
	"nth":     words("nth-child nth-child nth-last-child nth-of-type nth-last-of-type"),
	"of":      words("of of of OF"),
	"formula": "1¦2¦odd¦EVEN¦n¦2n¦2n+1¦ 2n + 1 ¦-n+2¦+n-1¦3n- 1¦3N -1¦0n+0¦-2n+5¦+3¦n-¦+ n¦1.0¦2n+-1¦-n- 1¦n-2¦2n 1¦1e1¦+-n¦n--1",
	"lang":    words("en de EN en-us e"),
	"odd": `&¦&¦::before¦:after¦::marker¦::SELECTION¦:is()¦:not()¦:has()¦:is(a,` +
		`,1)¦:contains("a")¦:eq(1)¦:first¦::text¦#1¦.1¦[a!=b]¦:not¦:empty()¦:hover¦.--¦.-`,
}

var paths = grammar{
	"any":   "«nodes»¦«nodes»¦«nodes»¦«string»¦«number»¦«boolean»",
	"nodes": "«path»¦«path»¦«path»¦«path»¦«path» | «nodes»¦(«nodes»)[«predicate»]¦(«nodes»)/«steps»¦(«nodes»)//«steps»¦id(«any»)",
	"path":  "«steps»¦«steps»¦//«steps»¦//«steps»¦.//«steps»¦/«steps»¦/¦.",
	"steps": "«test»¦«step»¦«step»¦«step»/«steps»¦«step»//«steps»",
	"step": "«test»¦«test»¦«test»[«predicate»]¦«axis»::«test»¦«axis»::«test»[«predicate»]¦«axis» " +
		":: «test»[«predicate»][«predicate»]¦@«attrName»¦@«attrName»¦..¦.",
	"test":     words("* * * div div span p a DIV x-y svg node() node() text() comment() processing-instruction() processing-instruction('pi') class"),
	"attrName": words("class class id href * CLASS viewBox viewbox xmlns node() text()"),
	"axis": words("self child descendant descendant-or-self attribute namespace parent following-sibling following ancestor ancestor-or-self " +
		"preceding-sibling preceding"),
	"predicate": "1¦1¦2¦last()¦position()«compare»«number»¦@«attrName»¦@«attrName»=«literal»¦«boolean»¦«any»",
	"boolean": "true()¦false()¦not(«any»)¦boolean(«any»)¦«any»«compare»«any»¦«any»«compare»«any»¦«any» and «any»¦«any» or «any»¦" +
		"contains(«any», «any»)¦starts-with(«any», «any»)¦lang(«literal»)",
	"compare": words("= = != < <= > >="),
	"number": "1¦2¦0¦.5¦2.5¦3.¦position()¦last()¦count(«nodes»)¦sum(«nodes»)¦number(«any»)¦number()¦string-length(«any»)¦string-length()¦" +
		"-«number»¦«number» «arithmetic» «any»¦(«number»)¦floor(«number»)¦ceiling(«number»)¦round(«number»)",
	"arithmetic": words("+ - * div mod"),
	"string": "«literal»¦«literal»¦string(«any»)¦string()¦concat(«any», «any», «any»)¦substring(«any», «number»)¦substring(«any», «number», «number»)¦" +
		"substring-before(«any», «any»)¦substring-after(«any», «any»)¦normalize-space(«any»)¦normalize-space()¦translate(«any», «any», «any»)¦" +
		"name(«nodes»)¦name()¦local-name(«nodes»)¦namespace-uri(«nodes»)",
	"literal": `'a'¦"b"¦''¦'a b'¦'1'¦' 2 '¦'en'¦'1e1'¦'é😀'`,
}
