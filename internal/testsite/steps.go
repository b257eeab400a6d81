package testsite

import (
	"fmt"
	"html"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// RowsScript extracts the rows of every page under /list/.
const RowsScript = `[...document.querySelectorAll('.row')].map((row) => row.textContent)`

// OutScript extracts what a page under /steps/ has to show.
const OutScript = `document.querySelector('#out').textContent`

var stepPages = map[string]string{
	"/steps/form": `<form method="post" action="/steps/echo" enctype="multipart/form-data">
		<input id="name" name="name"><input id="email" name="email" type="email" value="ann@">
		<input id="city" name="city" value="Oslo"><input id="password" name="password" type="password">
		<input id="age" name="age" type="number"><textarea id="note" name="note"></textarea>
		<select id="size" name="size"><option value="s">Small<option value="l">Large</select>
		<select id="teas" name="teas" multiple><option>green<option>black<option>white</select>
		<input id="terms" name="terms" type="checkbox"><input id="news" name="news" type="checkbox" checked>
		<input id="post" name="via" type="radio" value="post" checked><input id="courier" name="via" type="radio" value="courier">
		<div id="bio" contenteditable oninput="document.forms[0].bio.value = textContent">Hi</div><input type="hidden" name="bio">
		<input id="file" name="file" type="file" multiple>
		<input id="ghost" hidden><button id="off" type="button" disabled>Off</button><button id="send" data-testid="send">Send</button></form>`,
	"/steps/widgets": `<style>#menu a { display: none } #menu:hover a { display: block }</style><p id="out"></p>
		<div id="menu">Menu<a id="item" href="#" onclick="log('item')">Item</a></div>
		<button id="twice" ondblclick="log('twice')" oncontextmenu="log('right'); return false">Twice</button>
		<img id="icon" src="/img/1.png" onclick="log('icon')"><div id="host"></div>
		<button id="confirm" onclick="log(confirm('Sure?'))">Confirm</button>
		<button id="prompt" onclick="setTimeout(() => log(prompt('Name?')), 200)">Prompt</button>
		<button id="load" onclick="spinner.hidden = false; setTimeout(() => { spinner.remove(); log('loaded') }, 300)">Load</button>
		<label><input id="styled" type="checkbox" hidden onchange="log('styled' + checked)">Styled</label>
		<button id="freeze" onclick="for (;;);">Freeze</button><button id="hog" onclick="for (const all = []; ; ) all.push(new Array(1e7).fill(0.5))">Hog</button>
		<p id="spinner" hidden>Wait</p>
		<div id="box" style="height: 50px; overflow: auto" onscroll="log('box' + scrollTop)"><div style="height: 500px"></div></div>
		<div style="height: 3000px"></div><script>
		function log(word) { out.textContent += word + ' ' }
		host.attachShadow({mode: 'open'}).innerHTML = '<button id="inner" onclick="log(\'shadow\')">Inner</button>'</script>`,
	// The new view's button is where the old view's was. The clock and the poll never stop.
	"/steps/swap": `<main><button id="go" onclick="out.textContent += 'old '; later(swap)">Go</button></main><p id="out"></p><script>
		const later = (then) => location.search ? fetch('/slow?ms=400&then=/api/names').then(then) : setTimeout(then, 400);
		function swap() {
			document.querySelector('main').innerHTML = '<button id="finish">Finish</button>';
			finish.onclick = () => later(() => (out.textContent += 'new'));
		}
		(function tick() { document.title = Date.now(); setTimeout(tick, 20) })();
		setInterval(() => fetch('/api/names'), 150)</script>`,
	"/steps/links": `<h1>Links</h1><a id="tab" href="/slow?ms=200&then=/steps/tab" target="_blank">Tab</a>
		<button id="popup" onclick="window.open('/steps/tab')">Popup</button><a id="slow" href="/slow?ms=2500&then=/steps/tab">Slow</a>` +
		`<a id="now" href="/steps/tab">Now</a>
		<button id="soon" onclick="setTimeout(() => (location = '/steps/tab'), 300)">Soon</button>
		<a id="broken" href="/status/500">Broken</a><a id="bare" href="/bare/503">Bare</a><a id="account" href="/account">Account</a>
		<button id="blob" onclick="location = window.URL.createObjectURL(new Blob(['<h1>Blob</h1>'], {type: 'text/html'}))">Blob</button>
		<button id="save" onclick="setTimeout(() => fetch('/slow?ms=300&then=/orders', {method: 'POST'}), 100)">Save</button>
		<p id="out">links</p>`,
	"/steps/tab": `<h1 onclick="out.textContent += ' clicked'">Tab</h1><p id="out">tab</p>
		<button id="done" onclick="opener.out.textContent = 'signed in'; window.close()">Done</button>`,
	"/steps/inner": `<input id="card"><button id="pay" onclick="setTimeout(() => top.postMessage(card.value, '*'), 200)">Pay</button>`,
	"/steps/outer": `<iframe id="inner" src="/steps/inner"></iframe>`,

	"/list/buttons": `<ul></ul><button id="next" onclick="show()">Next</button><script>
		const query = new URLSearchParams(location.search), list = document.querySelector('ul');
		let page = 0;
		async function show() {
			if (!query.has('grow')) list.innerHTML = '';
			query.set('page', Math.min(++page, 3));
			const reply = await fetch('/slow?ms=50&then=/list/rows&' + query, {method: 'POST'});
			if (reply.ok) list.insertAdjacentHTML('beforeend', await reply.text());
			next.disabled = page === 3 && !query.has('stuck');
		}
		show()</script>`,
	"/list/feed": `<style>.row { height: 300px }</style><ul></ul><p id="end">End</p><script>
		const query = new URLSearchParams(location.search);
		let page = 0;
		new IntersectionObserver(async ([{isIntersecting}]) => {
			if (!isIntersecting) return;
			query.set('page', ++page);
			const reply = await fetch('/slow?ms=50&then=/list/rows&' + query);
			if (reply.ok) document.querySelector('ul').insertAdjacentHTML('beforeend', await reply.text());
		}).observe(end)</script>`,
	// Keeps 10 of 100 rows. The query may have: inner, a box that scrolls; same, rows 41 to 70 are
	// equal; pool, elements are reused out of order.
	"/list/virtual": `<style>body { margin: 0 } .row { position: absolute; height: var(--row) }</style>
		<div id="box"><div id="content" style="position: relative; height: calc(100 * var(--row))"></div></div><script>
		const has = (name) => new URLSearchParams(location.search).has(name), height = has('inner') ? 40 : 120;
		box.style = '--row: ' + height + 'px;' + (has('inner') ? 'height: 200px; overflow: auto' : '');
		function draw() {
			const first = Math.max(0, Math.min(90, Math.floor((has('inner') ? box.scrollTop : scrollY) / height) - 2));
			if (!has('pool') || !content.firstChild) content.innerHTML = '<div class="row"></div>'.repeat(10);
			for (let i = first; i < first + 10; i++) {
				const row = content.children[has('pool') ? i % 10 : i - first];
				row.style.top = i * height + 'px';
				row.textContent = has('same') && i >= 40 && i < 70 ? 'same' : 'row ' + (i + 1);
			}
		}
		addEventListener('scroll', () => requestAnimationFrame(draw), true);
		draw()</script>`,
}

// AddStepPages mounts pages to act on, under /steps/, and lists to page through, under /list/.
func (s *Site) AddStepPages() {
	for path, body := range stepPages {
		s.Page(path, body)
	}
	s.Page("/steps/frames", `<p id="out"></p><iframe id="outer" src="`+s.At("frames.test")+`/steps/outer" width="500" height="300"></iframe>
		<script>onmessage = ({data}) => (out.textContent = 'paid ' + data)</script>`)
	s.Mux.HandleFunc("/steps/echo", echoForm)
	s.Mux.HandleFunc("/list/rows", func(w http.ResponseWriter, r *http.Request) { writeRows(w, r, "") })
	// With "loop", the last page links to the first.
	s.Mux.HandleFunc("/list/links", func(w http.ResponseWriter, r *http.Request) {
		query, page := r.URL.Query(), number(r.FormValue("page"), 1)
		switch {
		case page < number(r.FormValue("pages"), 3):
			query.Set("page", fmt.Sprint(page+1))
		case query.Has("loop"):
			query.Del("page")
		default:
			writeRows(w, r, `<span class="disabled">Next</span>`)
			return
		}
		writeRows(w, r, `<a id="next" href="?`+html.EscapeString(query.Encode())+`">Next</a>`)
	})
}

// writeRows answers with three rows for each "page" up to "pages" (3 unless given), and with
// the HTTP "status" (500 unless given) for the page named by "fail".
func writeRows(w http.ResponseWriter, r *http.Request, after string) {
	page := number(r.FormValue("page"), 1)
	if page == number(r.FormValue("fail"), 0) {
		http.Error(w, "Failed", number(r.FormValue("status"), http.StatusInternalServerError))
		return
	}
	var rows strings.Builder
	for i := 3*page - 2; i <= 3*page && page <= number(r.FormValue("pages"), 3); i++ {
		fmt.Fprintf(&rows, `<li class="row">row %d</li>`, i)
	}
	WriteHTML(w, rows.String()+after)
}

// echoForm shows the fields that are not blank, sorted, and each file as name:content.
func echoForm(w http.ResponseWriter, r *http.Request) {
	if err := r.ParseMultipartForm(1 << 20); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var fields []string
	for _, name := range slices.Sorted(maps.Keys(r.PostForm)) {
		if value := strings.Join(r.PostForm[name], ","); value != "" {
			fields = append(fields, name+"="+value)
		}
	}
	for _, header := range r.MultipartForm.File["file"] {
		if file, err := header.Open(); err == nil {
			content, _ := io.ReadAll(file)
			_ = file.Close()
			fields = append(fields, header.Filename+":"+string(content))
		}
	}
	WriteHTML(w, `<p id="out">`+html.EscapeString(strings.Join(fields, " "))+`</p>`)
}
