package command

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/urfave/cli/v2"

	"apimemcp/runtime/download"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/web"
)

// images gathers what --download saves, by the id of the template that found it.
type images struct {
	files map[string][]download.File
	seen  map[[2]string]bool
}

func (i *images) add(result *engine.Result) {
	if result.Via == nil {
		return
	}
	if i.files == nil {
		i.files, i.seen = map[string][]download.File{}, map[[2]string]bool{}
	}
	id := result.Meta.TemplateID
	files := i.files[id]
	for _, url := range download.ImageURLs(result.Data) {
		if key := [2]string{id, url}; !i.seen[key] {
			i.seen[key], files = true, append(files, download.File{URL: url, Via: result.Via})
		}
	}
	i.files[id] = files
}

// save reports an image that fails as a warning, since the data is what was asked for.
func (i *images) save(c *cli.Context) error {
	for _, id := range slices.Sorted(maps.Keys(i.files)) {
		files := i.files[id]
		if len(files) == 0 {
			fmt.Fprintln(c.App.ErrWriter, "saved: nothing, since the result has no image URLs")
			continue
		}
		options, stop, err := DownloadOptions(c, len(files), io.Discard)
		if err != nil {
			return err
		}
		options.Folder, options.Images = id+"-images", true
		client := web.NewClient()
		report, err := download.Save(c.Context, client, files, options)
		stop()
		client.Close()
		if err != nil {
			return err
		}
		fmt.Fprintf(c.App.ErrWriter, "saved: %d of %d images in %s\n", report.SavedCount, len(files), options.Folder)
	}
	return nil
}
