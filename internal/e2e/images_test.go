package e2e

import (
	"fmt"
	"testing"
)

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
