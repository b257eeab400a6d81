//go:build slow

package e2e

import (
	"net/http"
	"path/filepath"
	"testing"

	"apimemcp/internal/testsite"
)

func TestSlowEveryWayOutSavesTheSameImages(t *testing.T) {
	site, f := photoSite(t), newFolder(t)
	site.Mux.HandleFunc("/gallery/", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "seen=1; Path=/")
		testsite.WriteHTML(w, `<img data-src="/photo/商品.png"><img data-src="/absent.png"><img data-src="`+
			site.At("localhost")+`/photo/p.php"><img data-src="/photo/`+filepath.Base(r.URL.Path)+`">`)
	})
	const script = `({photos: [...document.querySelectorAll('img')].map((img) => new URL(img.dataset.src, location.href).href), link: location.href})`
	signedIn, stranger := "a=1;seen=1|"+site.URL+"/", "|"+site.URL+"/"
	want := map[string]string{"0000-商品.jpg": signedIn, "0002-p.jpg": stranger, "0003-one.jpg": signedIn}
	f.register("gallery", script, "--engine", "static")
	f.register("rendered", script)
	for _, way := range append(f.ways("gallery")[2:], []string{binary, "run", "gallery"}) {
		f.by(way, site.URL+"/gallery/one", "--download", "--cookie", "a=1").ok().says(`"photos"`, "absent.png was not saved: HTTP 404",
			"saved: 3 of 4 images in gallery-images")
		f.holdsPhotos("gallery-images", want)
	}
	f.cli("run", "rendered", site.URL+"/gallery/one", "--download", "--cookie", "a=1").ok()
	f.holdsPhotos("rendered-images", want)

	want["0004-two.jpg"] = signedIn
	f.cli("run", "gallery", site.URL+"/gallery/one", site.URL+"/status/404", site.URL+"/gallery/two", "--download", "--cookie", "a=1").fails(1, "saved: 4 of 5")
	f.holdsPhotos("gallery-images", want)
}
