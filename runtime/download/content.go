package download

import (
	"bytes"
	"slices"

	"apimemcp/runtime/fault"
)

// judgedBytes is how much of a file tells text from a binary format. The .mjs reads as much.
const judgedBytes = 64 << 10

// Lists of words, for among.
const (
	pictureExtensions = imageExtensions + " " + imageContainers + " .img .bmp .tif .tiff .heic .jxl"
	// binaryExtensions are of formats that are never text.
	binaryExtensions = ".zip .gz .tgz .tar .tar.gz .tar.xz .tar.bz2 .xz .bz2 .7z .rar .mp3 .mp4 .m4a .ogg .flac .webm .mov .mkv .avi .wav .epub" +
		" .docx .xlsx .pptx .odt .ods .exe .msi .dmg .iso .apk .jar .deb .rpm .woff .woff2 .ttf .otf .parquet"
	// documentExtensions are of formats that sites also export as text or markup, but never as JSON.
	documentExtensions = ".doc .xls .ppt .rtf .ics"
	tableExtensions    = ".csv .tsv"
)

var (
	svgOpening  = lazy(`(?s)^<(.*<)?svg[\s>:]`)
	pageOpening = lazy(`(?i)^<(!doctype\s+html|html)`)
	jsonOpening = lazy(`^(\{\s*["}]|\[\s*\{)`)
)

// checkContent refuses a reply that cannot be of the format that it would be saved as. Many servers send their errors with HTTP 200.
func checkContent(extension string, opening []byte) error {
	isPicture, isPDF := among(pictureExtensions, extension), among(".pdf", extension)
	isBinary, isDocument := among(binaryExtensions, extension), among(documentExtensions, extension)
	if len(opening) == 0 && (isPicture || isPDF || isBinary || isDocument || among(".json", extension)) {
		return fault.New(fault.HTTP, "it is empty")
	}
	opening = opening[:min(len(opening), judgedBytes)]
	if sniffImage(opening) != "" || slices.ContainsFunc(opening, func(b byte) bool { return b < '\t' || (b > '\r' && b < ' ') }) {
		return nil
	}
	text := bytes.TrimSpace(bytes.TrimPrefix(opening, []byte("\ufeff")))
	isJSON, found, wanted := jsonOpening().Match(text), "text", "a "+extension+" file"
	if isJSON {
		found = "JSON"
	}
	switch {
	case isPicture && (!svgOpening().Match(text) || pageOpening().Match(text)):
		wanted = "an image"
	case isBinary, isPDF && !bytes.Contains(text, []byte("%PDF-")), isJSON && (isDocument || among(tableExtensions, extension)):
	default:
		return nil
	}
	return fault.New(fault.Unsupported, "it is %s, not %s", found, wanted)
}
