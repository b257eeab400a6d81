package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"testing"

	"apimemcp/internal/testsite"
)

func TestEveryWayOutSavesTheSameImages(t *testing.T) {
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

func TestAPublicPageCannotHavePrivateImagesSaved(t *testing.T) {
	site, f := photoSite(t), newFolder(t)
	for _, engine := range []string{"static", "browser"} {
		f.register(engine, `['http://public.test/photo/a.jpg', '`+site.URL+`/photo/b.jpg']`, "--engine", engine)
		// The site plays the proxy, behind which a name counts as public.
		f.cli("run", engine, "http://public.test/shop", "--proxy", site.URL, "--download").ok().says("private address")
		f.holdsPhotos(engine+"-images", map[string]string{"0000-a.jpg": "|http://public.test/"})
	}
}

func TestARegistryTemplateSavesNoImageFromOutsideItsAllowlist(t *testing.T) {
	site, f := photoSite(t), newFolder(t)
	shop, outside := site.At("shop.localhost"), site.At("other.localhost")+"/photo/leak.jpg"
	source := fmt.Sprintf(`({images: [%q, %q, %q]})`, shop+"/photo/a.jpg", outside, shop+"/redirect?to="+outside)
	f.cli("add", "shop.localhost", "--registry", publish(site, source)).ok()
	f.cli("run", "shop", shop+"/shop", "--download").ok().says("outside the allowlist", "saved: 1 of 3")
	if leaked := site.Requests("/photo/leak.jpg"); leaked != nil {
		t.Errorf("asked for: %v", leaked)
	}
}
