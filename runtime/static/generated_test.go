package static

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

// combine makes a JavaScript list of texts, each joined from one choice of every part.
func combine(count int, parts ...[]string) string {
	random := rand.New(rand.NewPCG(3, 4))
	texts := make([]string, count)
	for i := range texts {
		for _, choices := range parts {
			texts[i] += choices[random.IntN(len(choices))]
		}
	}
	return "JSON.parse(" + string(must(json.Marshal(string(must(json.Marshal(texts)))))) + ")"
}

func choices(list string) []string { return strings.Split(list, "¦") }

func TestGeneratedURLs(t *testing.T) {
	pieces := choices(`¦¦¦¦a¦B.html¦/¦/¦//¦.¦..¦../¦%2e¦%2F¦%41¦%¦%zz¦ ¦	¦\¦é¦😀¦'¦"¦<¦^¦|¦{¦[¦]¦~¦@¦:¦;¦=¦&¦+¦*¦$¦!¦(¦,¦?¦?¦#¦` + "`¦\n¦\x7f¦\x01")
	starts := choices(`¦¦¦¦/¦/¦ ` +
		`¦http://a.test/¦https://b-1.test/¦HTTP://A.Test:80/¦https://a.test:8443/¦//c.test/¦http://a.test¦http://u:p@a.test/¦http:¦https:¦http:/¦` +
		`http://1.2.3/¦http://0x7f.1/¦http://[::1]/¦http://bücher.test/¦http://xn--bcher-kva.test/¦http://a_b.test./¦http://a..test/¦ftp://a.test/¦` +
		`mailto:¦tel:+1¦javascript:¦data:text/html,¦javascript://¦mailto:a?¦http://¦//¦about:¦app://Host/¦app:/¦ws://a.test/`)
	urls := combine(600, starts, pieces, pieces, pieces, pieces)
	const parts = `[url.href, url.origin, url.protocol, url.username, url.host, url.port, url.pathname, url.search, url.hash]`
	declines, total := sweep(t, serveAwkward(t), urls, []string{
		`(text) => { const url = document.createElement("a"); url.setAttribute("href", text); return [text, ` + parts + `] }`,
		`(text) => [text, tried(() => { const url = new URL(text, location); return [` + parts + `, [...url.searchParams]] })]`,
		`(text) => [text, tried(() => new URL(text).href)]`,
	})
	if declines*10 > total {
		t.Errorf("%d of %d were declined", declines, total)
	}
}

func TestGeneratedDates(t *testing.T) {
	days := choices(`2020-01-05¦2021-02-31¦2020-1-5¦2020/12/05¦1/5/2020¦12/31/1999¦Jan 5, 2020¦september 30 2020¦Sept 1, 2020¦5 March 2020¦05 MAY, 2020¦` +
		`Sun, 05 Jan 2020¦Tuesday, February 30, 2021¦Wed Jul 04 2018¦Thurs 2 Jun 2016¦2020¦2020-07¦Soon¦`)
	times := choices(`¦¦T10:05¦T23:59:59.1234¦T00:00:01¦ 9:05¦ 10:05:07¦, 10:05:07.5¦ 12:30 am¦ 12:30 PM¦, 1:05:09 pm`)
	zones := choices(`¦¦¦Z¦+01:00¦-0530¦ GMT¦ UTC¦ EST¦ PDT¦ +0100¦ GMT-08:00¦ UTC+0530`)
	declines, total := sweep(t, serveAwkward(t), combine(600, days, times, zones), []string{`(text) => [text, Date.parse(text), new Date(text)]`})
	if declines*3 > total*2 {
		t.Errorf("%d of %d were declined", declines, total)
	}
}

func TestGeneratedPatterns(t *testing.T) {
	atoms := choices(`a¦b¦.¦\w¦\s¦\d¦[a-c]¦[^a]¦[\s\S]¦(a)¦(b|)¦(?:a|ab)¦(?<n>\w)¦(a|(b))¦(a*)¦\b¦\B¦^¦$¦(?=a)¦(?!b)¦(?<=a)¦(?<!\d)¦\1¦|¦é¦😀¦\.¦(?:(a)|b)`)
	counts := choices(`¦¦¦¦*¦+¦?¦*?¦+?¦{2}¦{0,2}`)
	patterns := combine(600, choices(`/¦g/¦i/¦gm/¦gs/¦gu/¦y/`), atoms, counts, atoms, counts, atoms, counts)
	declines, total := sweep(t, serveAwkward(t), patterns, []string{`(text) => [text, ["aab abA", "b1\r\nab.é😀 ", ""].map((subject) => tried(() => {
		const pattern = () => new RegExp(text.slice(text.indexOf("/") + 1), text.slice(0, text.indexOf("/")));
		return [subject.match(pattern()), subject.replace(pattern(), "<$1>"), subject.split(pattern()), subject.search(pattern())];
	}))]`})
	if declines*2 > total {
		t.Errorf("%d of %d were declined", declines, total)
	}
}
