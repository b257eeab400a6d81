package download

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/gabriel-vasile/mimetype"
	"golang.org/x/text/unicode/norm"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/web"
)

// name is safe on every file system. Its extension is empty or starts with a dot.
type name struct {
	stem, extension string
}

// served is what there is to name a file by.
type served struct {
	*web.Response
	requested *url.URL
	// opening holds the file's first bytes.
	opening []byte
}

// lazy keeps patterns out of the start-up time of runs that download nothing.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	imageSuffix   = lazy(`(?s)^(.+)(\.[a-zA-Z][a-zA-Z\d]{0,4})$`)
	declaredImage = lazy(`^image/(?:x-|vnd\.microsoft\.)?(jpe?g|png|webp|gif|avif|svg|bmp|tiff|heic|jxl|ico)`)
	encodedName   = lazy(`(?i)\bfilename\*\s*=\s*utf-8'[^']*'([^;\s]+)`)
	plainName     = lazy(`(?i)\bfilename\s*=\s*(?:"([^"]*)"|([^;\s]+))`)
	signInAddress = lazy(`(?i)(^|[/.])((wp-)?log[-_]?[io]n|sign[-_]?[io]n|sso|authorize)([/.]|$)`)
	escapedByte   = lazy(`%[[:xdigit:]]{2}`)
)

// Lists of words, for among.
const (
	imageExtensions = ".jpg .jpeg .png .webp .gif .avif .svg"
	// imageContainers may rightly begin like one of the images that sniffImage knows.
	imageContainers = ".ico .cur .jfif .jpe .mpo .apng .heif"
	// programExtensions name the program that made a reply, not the reply's format.
	programExtensions = ".php .asp .aspx .ashx .axd .jsp .cgi .cfm .do .action"
	// dataExtensions are never those of a web page.
	dataExtensions = imageExtensions + " .pdf .zip .gz .tgz .tar .tar.gz .7z .rar .mp3 .mp4 .webm .mov .wav .epub .ics" +
		" .doc .docx .xls .xlsx .ppt .pptx .odt .ods .rtf .csv .tsv .json .jsonl .txt .exe .dmg .iso"
	windowsDevices = "con prn aux nul com0 com1 com2 com3 com4 com5 com6 com7 com8 com9 com¹ com² com³ " +
		"lpt0 lpt1 lpt2 lpt3 lpt4 lpt5 lpt6 lpt7 lpt8 lpt9 lpt¹ lpt² lpt³"
)

func among(list, word string) bool {
	return strings.Contains(" "+list+" ", " "+strings.ToLower(word)+" ")
}

// nameImage gives the name that the generated .mjs gives the index'th image of a result.
func nameImage(index int, file served) (name, error) {
	if strings.HasPrefix(file.MediaType(), "text/html") {
		return name{}, fault.New(fault.Unsupported, "it is a web page")
	}
	stem, named, declared := cmp.Or(offeredName(file.Header), lastSegment(file.requested)), "", ""
	if parts := imageSuffix().FindStringSubmatch(stem); parts != nil {
		if stem = parts[1]; among(imageExtensions, parts[2]) {
			named = parts[2]
		}
	}
	if kind := declaredImage().FindStringSubmatch(file.MediaType()); kind != nil {
		declared = "." + kind[1]
	}
	return name{fmt.Sprintf("%04d-%s", index, safeStem(stem)), usualSpelling(cmp.Or(sniffImage(file.opening), declared, named, ".img"))}, nil
}

// nameFile keeps the name that the server or the URL gives, with an extension that tells the truth.
func nameFile(file served) (name, error) {
	offered := offeredName(file.Header)
	given := split(cmp.Or(offered, lastSegment(file.requested)))
	isPage := file.MediaType() == "text/html" && mimetype.Detect(file.opening).Is("text/html")
	final, err := url.Parse(file.URL)
	if isPage && err == nil && signInAddress().MatchString(final.Host+final.Path) && !signInAddress().MatchString(file.requested.Host+file.requested.Path) {
		return name{}, fault.New(fault.LoginRequired, "it leads to a sign-in page")
	}
	if offered == "" && file.Redirected && !given.hasFormat() && err == nil {
		if redirected := split(lastSegment(final)); redirected.hasFormat() {
			given = redirected
		}
	}
	switch image := sniffImage(file.opening); {
	case image == usualSpelling(given.extension) && image != "", image != "" && among(imageContainers, given.extension):
	case image != "" && (among(imageExtensions, given.extension) || !given.hasFormat()):
		given.extension = image
	case image != "":
		given = name{safeStem(given.stem + given.extension), image}
	case given.extension == "" || (!given.hasFormat() && offered == ""):
		given.extension = cmp.Or(extensionOfContent(file), given.extension)
	case among(dataExtensions, given.extension) && isPage:
		return name{}, fault.New(fault.Unsupported, "it is a web page, not a %s file; the site may want cookies or a referer", given.extension)
	}
	// Windows drops a final dot, which shortening may have left, and takes some names for devices.
	given.stem = strings.TrimRight(given.stem, ".")
	if device, _, _ := strings.Cut(given.stem, "."); among(windowsDevices, device) {
		given.stem = "_" + given.stem
	}
	return given, nil
}

func (n name) hasFormat() bool {
	return n.extension != "" && !among(programExtensions, n.extension)
}

func split(given string) name {
	const longestExtension = len(".properties")
	extension := path.Ext(given)
	stem, letters := strings.TrimSuffix(given, extension), strings.TrimPrefix(extension, ".")
	odd := func(r rune) bool { return r > unicode.MaxASCII || (!unicode.IsLetter(r) && !unicode.IsDigit(r)) }
	if stem == "" || len(extension) > longestExtension || strings.ContainsFunc(letters, odd) || !strings.ContainsFunc(letters, unicode.IsLetter) {
		return name{stem: safeStem(given)}
	}
	// A second copy must be a-2.tar.gz to stay an archive.
	if inner, ok := strings.CutSuffix(stem, ".tar"); ok {
		stem, extension = inner, ".tar"+extension
	}
	return name{safeStem(stem), extension}
}

// safeStem keeps the letters and digits of every script.
func safeStem(stem string) string {
	const maxCharacters = 50 // Of up to four bytes each, where a name may have 255.
	words := strings.FieldsFunc(norm.NFC.String(stem), func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.N) && !strings.ContainsRune("._-", r)
	})
	safe := []rune(strings.Trim(strings.Join(words, "_"), "._"))
	return cmp.Or(string(safe[:min(len(safe), maxCharacters)]), "file")
}

func usualSpelling(extension string) string {
	return strings.Replace(strings.ToLower(extension), "jpeg", "jpg", 1)
}

// sniffImage knows the same signatures as the .mjs. Servers often declare no type, or a wrong one.
func sniffImage(opening []byte) string {
	at := func(offset int, signatures ...string) bool {
		return slices.ContainsFunc(signatures, func(signature string) bool {
			return len(opening) >= offset+len(signature) && string(opening[offset:offset+len(signature)]) == signature
		})
	}
	switch {
	case at(0, "\xff\xd8\xff"):
		return ".jpg"
	case at(0, "\x89PNG"):
		return ".png"
	case at(0, "GIF87a", "GIF89a"):
		return ".gif"
	case at(0, "RIFF") && at(8, "WEBP"):
		return ".webp"
	case at(4, "ftypavif", "ftypavis"):
		return ".avif"
	}
	return ""
}

// extensionOfContent trusts the declared type, unless it is one that servers send for anything.
func extensionOfContent(file served) string {
	declared := mimetype.Lookup(file.MediaType())
	if declared != nil && !among("application/octet-stream text/html", file.MediaType()) {
		return declared.Extension()
	}
	detected := mimetype.Detect(file.opening)
	if detected.Is("text/plain") && declared != nil {
		return declared.Extension()
	}
	return detected.Extension()
}

// offeredName reads Content-Disposition. mime.ParseMediaType refuses much that servers send and browsers take.
func offeredName(header http.Header) string {
	disposition := header.Get("Content-Disposition")
	if disposition == "" {
		return ""
	}
	if encoded := encodedName().FindStringSubmatch(disposition); encoded != nil {
		return unescape(encoded[1])
	}
	if plain := plainName().FindStringSubmatch(disposition); plain != nil {
		return plain[1] + plain[2]
	}
	return ""
}

// lastSegment splits before it decodes, since %2F is part of a name.
func lastSegment(target *url.URL) string {
	return unescape(path.Base(cmp.Or(target.RawPath, target.EscapedPath())))
}

// unescape leaves a stray % as it is.
func unescape(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	return escapedByte().ReplaceAllStringFunc(text, func(escaped string) string {
		decoded, _ := hex.DecodeString(escaped[1:])
		return string(decoded)
	})
}
