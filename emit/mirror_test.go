package emit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"apimemcp/runtime/paging"
	"apimemcp/runtime/script"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// The Node program repeats some rules of the Go runtime. These tests hold the two together.

func TestPolicyAgreesWithTheRuntime(t *testing.T) {
	// These are only compared as text; nothing connects to them.
	hosts := []string{
		"127.0.0.1", "127.9.9.9", "localhost", "a.localhost.", "0.0.0.0", "10.1.2.3", "100.64.0.1", "100.128.0.1", "172.15.0.1", "172.31.0.1",
		"192.168.0.1", "192.0.2.1", "169.254.1.1", "224.0.0.1", "::", "::1", "fd00::1", "fe80::1", "ff02::1", "2001:db8::1",
		"::ffff:10.0.0.1", "::ffff:169.254.1.1", "shop.test",
	}
	var chains [][2]string
	for _, first := range hosts {
		for _, second := range hosts {
			chains = append(chains, [2]string{"http://" + net.JoinHostPort(first, "81"), "http://" + net.JoinHostPort(second, "81")})
		}
	}
	answers := callEach(t, "policy.mjs", `(chain) => {
		const trail = new m.Trail();
		try { for (const url of chain) trail.pass(new URL(url)); return "" } catch (error) { return error.code }
	}`, chains)
	for i, chain := range chains {
		var trail web.Trail
		want := ""
		for _, hop := range chain {
			target := must(web.ParseURL(hop))
			if trail.AdmitURL(target) != nil {
				want = "denied"
			}
			trail.Pass(target, netip.Addr{})
		}
		if answers[i] != want {
			t.Errorf("%s: got %q, want %q", chain, answers[i], want)
		}
	}
}

func TestRedactionAgreesWithTheRuntime(t *testing.T) {
	urls := []string{"https://me:p@ss@shop.test/a@b?q=tea#access_token=x&page=2", "https://shop.test/;jsessionid=1?%74oken=x&key="}
	for _, name := range []string{
		"token", "client_secret", "PASSWD", "X-Signature", "credential", "api-key", "accesskey", "sessid", "key", "a.auth", "authorization",
		"sig", "jwt", "pwd", "pass", "session", "sid", "monkey", "author", "passage", "side", "Kennwort", "%E5%AF%86%E7%A0%81", "ПАРОЛЬ", "resenha",
	} {
		urls = append(urls, "https://shop.test/?a=1&"+name+"=x=y&b=2")
	}
	// A browser reads all of these as https://.
	for _, scheme := range []string{" https://", "https:", "HTTPS:/", `https:\\`, "https:///"} {
		urls = append(urls, scheme+"me:pw@shop.test/")
		if got := template.RedactURL(scheme + "me:pw@shop.test/"); got != scheme+"shop.test/" {
			t.Errorf("%q shows its login", got)
		}
	}
	for i, got := range callEach(t, "failure.mjs", `(url) => m.show(url)`, urls) {
		if want := template.RedactURL(urls[i]); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestGrowingListsAgreeWithTheRuntime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	listings := make([][]string, 2000)
	for i := range listings {
		form := []string{`"%d-%d"`, `{"id":%d,"age":%d}`, `{"id":%d,"url":%d}`, `{"name":%[2]d,"n":%[1]d}`}[random.IntN(4)]
		whole := []string{`[%s]`, `{"tags":[1,2,3,4],"rows":[%s]}`}[random.IntN(2)]
		start, length, changes := 0, 1, 1+random.IntN(6)
		for range 2 + random.IntN(3) {
			start, length = start+length*(random.IntN(4)/3), max(1, length+random.IntN(5)-1)
			rows := make([]string, length)
			for n := range rows {
				rows[n] = fmt.Sprintf(form, start+n, random.IntN(changes)/2)
			}
			listings[i] = append(listings[i], fmt.Sprintf(whole, strings.Join(rows, ",")))
		}
	}
	imports, code, err := link([]string{"failure.mjs", "members.mjs", "grown.mjs", "join.mjs"})
	if err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	source := strings.Join(imports, "") + code + `
		const shared = { maxResultBytes: 1e6 };
		const pageOf = ([json, ...rest]) => ({ json, empty: false, evidence: {}, next: rest.length > 0 && (async () => pageOf(rest)) });
		const join = (pages) => joinPages({ next: "a", maxPages: 9 }, pageOf(pages), {}).then(({ json }) => json, ({ message }) => message);
		for (const pages of ` + string(must(json.Marshal(listings))) + `) console.log(await join(pages));`
	if err := os.WriteFile(filepath.Join(folder, "join.mjs"), []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	var pageOf func(pages []string) paging.Page
	pageOf = func(pages []string) paging.Page {
		page := paging.Page{Value: script.Value{JSON: []byte(pages[0])}}
		if len(pages) > 1 {
			page.Next = func(int) (paging.Page, error) { return pageOf(pages[1:]), nil }
		}
		return page
	}
	answers := strings.Split(output(t, folder, "node", "join.mjs"), "\n")
	for i, pages := range listings {
		joined, err := paging.Run(&template.Paginate{Next: "a"}, pageOf(pages))
		if want := fmt.Sprint(cmp.Or[any](err, string(joined.JSON))); answers[i] != want {
			t.Fatalf("%s:\n got %s\nwant %s", pages, answers[i], want)
		}
	}
}

func TestIndentAgreesWithGo(t *testing.T) {
	texts := []string{`1`, `""`, `[]`, `{}`, `[[],{},[{}]]`, `{"b":1e+21,"2":-0.5,"1":[null,true]}`, `["\\","\"",":,{}[]{[","\\\"[",{"\\":"]"}]`}
	for i, got := range callEach(t, "output.mjs", `(json) => m.indent(json)`, texts) {
		var want bytes.Buffer
		if err := json.Indent(&want, []byte(texts[i]), "", "  "); err != nil || got != want.String() {
			t.Errorf("got\n%s\nwant\n%s (%v)", got, &want, err)
		}
	}
}
