package document

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"apimemcp/internal/read/messages"
)

const (
	maxPages      = 2000
	wasmPageBytes = 64 << 10
)

// startPDFium runs it as WebAssembly, with no access to files.
func startPDFium() (pdfium.Pdfium, error) {
	config := wazero.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(maxMemory / 4 / wasmPageBytes)
	// Compiling takes seconds, and loading what was compiled a tenth of one.
	if folder, err := os.UserCacheDir(); err == nil {
		if cache, err := wazero.NewCompilationCacheWithDir(filepath.Join(folder, "apimemcp", "pdfium")); err == nil {
			config = config.WithCompilationCache(cache)
		}
	}
	ctx := experimental.WithCompilationWorkers(context.Background(), runtime.NumCPU())
	pool, err := webassembly.Init(webassembly.Config{
		Context: ctx, MaxTotal: 1, RuntimeConfig: config, FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard,
	})
	if err != nil {
		return nil, err
	}
	return pool.GetInstanceWithContext(ctx)
}

// Prepare compiles the PDF reader ahead of the first document, unless that has been done.
func Prepare() error {
	library, err := startPDFium()
	if err != nil {
		return errNoProcess(err)
	}
	return library.Close()
}

func readPDF(file []byte, out *draft) error {
	library, err := startPDFium()
	if err != nil {
		return errNoProcess(err)
	}
	opened, err := library.OpenDocument(&requests.OpenDocument{File: &file})
	if errors.Is(err, pdferrors.ErrPassword) {
		return errEncrypted()
	} else if err != nil {
		return err
	}
	count, err := library.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return err
	}
	reader, err := newPDFReader(library, opened.Document)
	if err != nil {
		return err
	}
	out.Kind, out.Pages = "pdf", count.PageCount
	if orZero(library.FPDF_GetFormType(&requests.FPDF_GetFormType{Document: opened.Document})).FormType == enums.FPDF_FORMTYPE_XFA_FULL {
		out.Warnings = append(out.Warnings, messages.Text("document.xfa", nil))
	}
	// Each call into PDFium leaves garbage, and collecting is cheap since its memory holds no pointers.
	debug.SetGCPercent(50)
	blank := 0
	for index := 0; index < min(out.Pages, maxPages) && !out.Truncated; index++ {
		text, err := reader.pageText(requests.Page{ByIndex: &requests.PageByIndex{Document: opened.Document, Index: index}})
		if err != nil {
			return err
		}
		if strings.TrimSpace(text) == "" {
			blank++
		}
		out.element("h2", messages.Text("document.page", messages.Values{"Page": index + 1, "Pages": out.Pages}))
		out.element("p", text)
	}
	if out.Pages > maxPages {
		out.stop("document.pageLimit", maxPages)
	}
	if blank > 0 {
		out.Warnings = append(out.Warnings, messages.Text("document.blankPages", messages.Values{"Blank": blank, "Pages": out.Pages}))
	}
	return nil
}
