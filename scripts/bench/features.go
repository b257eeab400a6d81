package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/mcpserve"
)

func (d *doors) features() []feature {
	return slices.Concat(d.runFeatures(), d.readFeatures(), d.workspaceFeatures())
}

func (d *doors) url(path string, n int) string { return fmt.Sprint(d.site, path, n) }

func (d *doors) store(id string, settings object) {
	arguments := object{"templateId": id, "domainPattern": "127.0.0.1"}
	maps.Copy(arguments, settings)
	d.tool(d.stdio, "register_extraction_template", arguments)()
}

// run registers a template, builds its runner and gives the job of running it.
func (d *doors) run(settings, arguments object, proof string, words ...string) job {
	const id = "timed"
	d.store(id, settings)
	runner := strings.TrimSpace(string(d.exec(d.command("build", id)...).Data))
	named := object{"templateId": id, "maxResultChars": 0}
	maps.Copy(named, arguments)
	return job{
		mcp: d.tool(d.stdio, "execute_native_extraction", named), http: d.route("POST", "/api/run/"+id, arguments),
		cli: append(d.command("run", id), words...), runner: append([]string{runner}, words...), inReply: "data", proof: proof,
		undo: d.route("DELETE", "/api/templates/"+id, nil),
	}
}

func shopOn(engine string) object {
	return object{"engine": engine, "executableScript": testsite.ShopScript}
}

func lastProduct(n int) string { return fmt.Sprintf(`"id":"p%d"`, n) }
func lastTea(n int) string     { return fmt.Sprint("tea ", n) }

func (d *doors) runFeatures() []feature {
	page := func(settings object, url, proof string) job {
		return d.run(settings, object{"targetUrl": url}, proof, url)
	}
	teas := func(n int, settings object) object {
		settings["requests"] = []object{{"url": d.url("/teas/", n), "data": "teas"}}
		return settings
	}
	counter, titleOf := d.site+"/cookies", object{"engine": "static", "executableScript": "[document.title]"}
	cookies := func(n int) string { return strings.Join(each(1, n, "c%[1]d=%040[1]d"), "; ") }
	paged := func(engine, path, next string) func(int) job {
		return func(n int) job {
			settings := shopOn(engine)
			settings["paginate"] = object{"next": next, "maxPages": 1000}
			return page(settings, d.url(path, n), lastProduct(n*perPage))
		}
	}
	tabular := func(format string) func(int) job {
		return func(n int) job {
			j := d.run(teas(n, object{}), object{}, lastTea(n), "--format", format)
			if j.mcp, j.http, j.inReply = nil, nil, ""; format != "table" {
				j.http = d.route("POST", "/api/run/timed?format="+format, object{})
			}
			return j
		}
	}
	return []feature{
		{"Run, `static`", 300, "items", func(n int) job { return page(shopOn("static"), d.url("/shop/", n), lastProduct(n)) }},
		{"Run, `auto`", 300, "items", func(n int) job {
			settings := shopOn("auto")
			settings["sampleUrls"] = []string{d.url("/shop/", 40)}
			return page(settings, d.url("/shop/", n), lastProduct(n))
		}},
		{"Run, `browser`", 100, "items", func(n int) job { return page(shopOn("browser"), d.url("/shop/", n), lastProduct(n)) }},
		{"Run, steps", 6, "steps", func(n int) job {
			steps := slices.Repeat([]object{{"type": "type", "selectors": []string{"#notes"}, "value": "x"}}, n)
			settings := object{"steps": steps, "fixedTargetUrl": d.site + "/form", "executableScript": "[document.querySelector('#notes').value]"}
			return d.run(settings, object{}, strings.Repeat("x", n))
		}},
		{"Run, request", 3000, "rows", func(n int) job { return d.run(teas(n, object{}), object{}, lastTea(n)) }},
		{"Run, long data to a file", 3000, "rows", func(n int) job {
			j := d.run(teas(n, object{}), object{"maxResultChars": mcpserve.DefaultMaxResultChars}, lastTea(n))
			j.http, j.runner, j.cli = d.tool(d.remote, "execute_native_extraction", object{"templateId": "timed"}), nil, nil
			return j
		}},
		{"Run with `select`", 3000, "rows", func(n int) job {
			const paths = "[].{name,seller.city}"
			return d.run(teas(n, object{}), object{"select": []string{paths}}, lastTea(n), "--select", paths)
		}},
		{"Run with `outputSchema`", 3000, "rows", func(n int) job {
			return d.run(teas(n, object{"outputSchema": json.RawMessage(teasSchema)}), object{}, lastTea(n))
		}},
		{"Run to JSON Lines", 3000, "rows", tabular("jsonl")},
		{"Run to CSV", 3000, "rows", tabular("csv")},
		{"Run to a table", 3000, "rows", tabular("table")},
		{"Run with cookies", 15, "cookies", func(n int) job {
			return d.run(titleOf, object{"targetUrl": counter, "cookieString": cookies(n)}, fmt.Sprint(n, " cookies"), counter, "--cookie", cookies(n))
		}},
		{"Run with saved cookies", 15, "cookies", func(n int) job {
			j := d.run(titleOf, object{"targetUrl": counter, "useSavedCookies": true}, fmt.Sprint(n, " cookies"), counter, "--saved-cookies", "--workspace", d.workspace)
			d.route("PUT", "/api/templates/timed/cookies", object{"cookieString": cookies(n)})()
			return j
		}},
		{"Pagination, `static`", 10, "pages", paged("static", "/pages/", "a.next")},
		{"Pagination, `browser`", 2, "pages", paged("browser", "/pages/", "a.next")},
		{"Pagination, \"load more\"", 2, "pages", paged("browser", "/more/", "button")},
		{"Pagination, request", 20, "pages", func(n int) job {
			requests := []object{{"url": d.url("/teas/", n*perPage) + "?page={page}", "data": "teas"}}
			return d.run(object{"requests": requests, "paginate": object{"param": "page", "maxPages": 1000}}, object{}, lastTea(n*perPage))
		}},
		{"Batch, `static`", 70, "URLs", func(n int) job {
			urls, list := d.list("/shop/", n, func(i int) int { return 1 + i%100 })
			j := d.run(shopOn("static"), object{"targetUrls": urls, "hostRate": 0}, lastProduct(min(n, 100)), "--urls", list, "--host-rate", "0")
			j.inReply, j.inOutput = "results.#.data", "#.data"
			return j
		}},
	}
}

// list gives n URLs, and a file of them.
func (d *doors) list(path string, n int, number func(i int) int) (urls []string, file string) {
	for i := range n {
		urls = append(urls, d.url(path, number(i)))
	}
	check(os.WriteFile(d.path("list.txt"), []byte(strings.Join(urls, "\n")), 0o600))
	return urls, d.path("list.txt")
}

func (d *doors) readFeatures() []feature {
	fetch := func(path string, proof func(int) string, article bool) func(int) job {
		return func(n int) job {
			url := d.url(path, n)
			arguments := object{"url": url, "extractContent": article, "contentSizeLimit": 1 << 26}
			j := d.unrouted("fetch_markdown", arguments, "content", proof(n), "fetch", url, fmt.Sprint("--article=", article))
			j.inOutput = ""
			return j
		}
	}
	return []feature{
		{"`fetch`, a page", 5000, "items", fetch("/shop/", func(n int) string { return fmt.Sprintf("$%d.50", n) }, false)},
		{"`fetch`, an article", 500, "paragraphs", fetch("/story/", lastTea, true)},
		{"`fetch`, a docx", 1000, "paragraphs", fetch("/docx/", lastTea, false)},
		{"`fetch`, an xlsx", 5000, "rows", fetch("/sheet/", lastTea, false)},
		{"`fetch`, a PDF", 30, "pages", fetch("/pdf/", lastTea, false)},
		{"`map`, a sitemap", 2000, "URLs", func(n int) job {
			url := sitemapped(d.lab, n)
			return d.unrouted("map_site", object{"url": url, "depth": 0, "limit": 2 * n}, "urls", fmt.Sprintf(`/item/%d"`, n),
				"map", url, "--depth", "0", "--limit", fmt.Sprint(2*n), "--json")
		}},
		{"`inspect`", 100, "items", func(n int) job {
			url := d.url("/shop/", n)
			j := d.unrouted("inspect_page", object{"url": url}, "data", fmt.Sprint(`"count":`, n), "inspect", url)
			j.inOutput = ""
			return j
		}},
		{"`screenshot`, one width", 10, "items", func(n int) job {
			url := d.url("/shop/", n)
			return d.unrouted("screenshot", object{"url": url, "breakpoints": []object{{"width": 1280}}}, "screenshots.#.height", "[",
				"screenshot", url, "--width", "1280", "--json", "-o", d.path("shots"))
		}},
		{"`download`", 100, "files", func(n int) job {
			urls, list := d.list("/teas/", n, func(i int) int { return 1 + i%100 })
			folder := filepath.Join(d.workspace, "output", "files")
			j := d.unrouted("batch_download_assets", object{"urls": urls, "outputDir": folder}, `{savedCount,"bytes":results.#.bytes}`, fmt.Sprint(`"savedCount":`, n),
				"download", "--urls", list, "-o", folder, "--json")
			j.after = func() { check(os.RemoveAll(folder)) }
			return j
		}},
		{"`notify`", 4000, "characters", func(n int) job {
			url, message := d.url("/hook/", n), strings.Repeat("x", n)
			j := d.unrouted("send_notification", object{"endpointUrl": url, "message": message}, "", "", "notify", url, message)
			// The webhook does the checking, and the command prints nothing.
			j.inReply = "warnings"
			return j
		}},
	}
}

// workspaceFeatures come last, since they fill the workspace.
func (d *doors) workspaceFeatures() []feature {
	// upTo makes as many of something as are still lacking.
	upTo := func(add func(i int)) func(n int) {
		made := 0
		return func(n int) {
			for ; made < n; made++ {
				add(made)
			}
		}
	}
	stocked := 0
	templates := func(n int) {
		for ; stocked < n; stocked++ {
			d.store(fmt.Sprint("stocked-", stocked+1), shopOn("static"))
		}
		for ; stocked > n; stocked-- {
			d.route("DELETE", fmt.Sprint("/api/templates/stocked-", stocked), nil)()
		}
	}
	runs := upTo(func(int) { d.route("POST", "/api/run/stocked-1", object{"url": d.url("/shop/", 1)})() })
	schedules := upTo(func(i int) {
		d.route("POST", "/api/jobs", object{"templateId": "stocked-1", "targetUrl": d.url("/shop/", i+1), "cronExpression": "0 0 29 2 *"})()
	})
	// listing compares one field of a list, which some interfaces give under a key and some bare.
	listing := func(tool, route, key, field, proof string, words ...string) job {
		j := d.unrouted(tool, nil, "["+key+",@this].0.#."+field, proof, append(words, "--json")...)
		j.http = d.route("GET", route, nil)
		return j
	}
	return []feature{
		{"`register`", 100, "lines", func(n int) job {
			script := "({\n" + strings.Join(each(1, n, "  field%[1]d: document.querySelector('.field-%[1]d')?.textContent.trim(),\n"), "") + "})"
			check(os.WriteFile(d.path("script.js"), []byte(script), 0o600))
			settings := object{"templateId": "new", "domainPattern": "new.test", "executableScript": script}
			return job{
				mcp: d.tool(d.stdio, "register_extraction_template", settings), http: d.route("PUT", "/api/templates/new", settings),
				cli:     d.command("register", "new", "--domain", "new.test", "--script", d.path("script.js"), "--json"),
				inReply: "files", inOutput: "files", proof: "new.mjs", after: func() { d.route("DELETE", "/api/templates/new", nil)() },
			}
		}},
		{"`list`", 50, "templates", func(n int) job {
			templates(n)
			return listing("list_templates", "/api/templates", "templates", "templateId", fmt.Sprint("stocked-", n), "list")
		}},
		{"`openapi`", 50, "templates", func(n int) job {
			templates(n)
			return job{http: d.route("GET", "/openapi.json", nil), cli: d.command("openapi"), inReply: "paths", inOutput: "paths", proof: fmt.Sprint("stocked-", n)}
		}},
		{"`runs inspect`", 3000, "rows", func(n int) job {
			d.store("kept", object{"requests": []object{{"url": d.url("/teas/", n)}}})
			id := gjson.GetBytes(d.route("POST", "/api/run/kept", object{})().Data, "meta.runId").Str
			j := d.unrouted("inspect_run", object{"runId": id, "maxResultChars": 0}, "data", lastTea(n), "runs", "inspect", id)
			j.http = d.route("GET", "/api/runs/"+id, nil)
			return j
		}},
		{"`stats`", 300, "runs", func(n int) job {
			templates(1)
			runs(n)
			j := d.unrouted("get_extraction_stats", nil, `templates.#(templateId=="stocked-1").runs`, fmt.Sprint(n), "stats", "--json")
			j.http = d.route("GET", "/api/stats", nil)
			return j
		}},
		{"`runs`", 100, "runs", func(n int) job {
			templates(1)
			runs(n)
			return job{
				http: d.route("GET", fmt.Sprint("/api/runs?limit=", n), nil), cli: d.command("runs", "--limit", fmt.Sprint(n), "--json"),
				inReply: "[runs.#,runs.#.runId]", inOutput: "[runs.#,runs.#.runId]", proof: fmt.Sprintf("[%d,", n),
			}
		}},
		{"`schedule list`", 30, "schedules", func(n int) job {
			templates(1)
			schedules(n)
			return listing("list_schedules", "/api/jobs", "schedules", "targetUrl", d.url("/shop/", n), "schedule", "list")
		}},
	}
}
