package screenshot

import (
	"encoding/json"
	"fmt"
	"slices"

	"apimemcp/runtime/job"
)

// Result has one Shot for each width, in the order they were asked for.
type Result struct {
	Success bool `json:"success"`
	// URL is redacted.
	URL         string           `json:"url"`
	Format      string           `json:"format"`
	Timestamp   string           `json:"timestamp"`
	DurationMs  int64            `json:"durationMs"`
	Screenshots []*Shot          `json:"screenshots"`
	Steps       []job.StepReport `json:"steps,omitempty"`
	Diagnostics []Diagnostic     `json:"diagnostics,omitempty"`
	Warnings    []string         `json:"warnings,omitempty"`
}

// Size is in CSS pixels, which are those of the images.
type Size struct {
	Width  int `json:"width"`
	Height int `json:"height"`
}

// Shot is the page at one width.
type Shot struct {
	Viewport Size `json:"viewport"`
	// ActualDimensions are those of the page or the element, before any cropping.
	ActualDimensions Size   `json:"actualDimensions"`
	FinalURL         string `json:"finalUrl"`
	Status           int    `json:"status"`
	Title            string `json:"title"`
	// LoadTime is in milliseconds.
	LoadTime int64   `json:"loadTime"`
	Tiles    []*Tile `json:"tiles"`
	// Probed is the value of the request's Probe.
	Probed json.RawMessage `json:"-"`

	diagnostics []Diagnostic
	warnings    []string
}

// Tile is one image. A shot's tiles go from top to bottom.
type Tile struct {
	// Top is the tile's distance from the top of its shot.
	Top int `json:"top"`
	Size
	Bytes int `json:"bytes"`
	// File is set once the image is saved.
	File  string `json:"file,omitempty"`
	Image []byte `json:"-"`
}

// gather takes in what was noted at each width, once.
func (r *Result) gather() {
	for _, shot := range r.Screenshots {
		for _, diagnostic := range shot.diagnostics {
			if len(r.Diagnostics) < 3*maxDiagnostics && !slices.ContainsFunc(r.Diagnostics, diagnostic.Like) {
				r.Diagnostics = append(r.Diagnostics, diagnostic)
			}
		}
		for _, warning := range shot.warnings {
			if !slices.Contains(r.Warnings, warning) {
				r.Warnings = append(r.Warnings, warning)
			}
		}
	}
}

// maxShown keeps the images of a reply under the 25,000 tokens that Claude Code allows it.
const maxShown = 12

// Spill passes to save the tiles that do not fit in so many bytes. The top of every shot is given room
// before the second tile of any, and what is kept of a shot has no gaps. It returns how many it saved.
func (r *Result) Spill(room int, save func(suffix string, image []byte) (path string, err error)) (saved int, err error) {
	rows, shown := 0, 0
	for _, shot := range r.Screenshots {
		rows = max(rows, len(shot.Tiles))
	}
	for row := range rows {
		for _, shot := range r.Screenshots {
			if row >= len(shot.Tiles) {
				continue
			}
			tile := shot.Tiles[row]
			if tile.Bytes <= room && shown < maxShown && (row == 0 || shot.Tiles[row-1].File == "") {
				room, shown = room-tile.Bytes, shown+1
				continue
			}
			suffix := fmt.Sprintf("-%d", shot.Viewport.Width)
			if len(shot.Tiles) > 1 {
				suffix += fmt.Sprintf("-%d", row+1)
			}
			if tile.File, err = save(suffix+map[string]string{"jpeg": ".jpg", "png": ".png"}[r.Format], tile.Image); err != nil {
				return saved, err
			}
			tile.Image, saved = nil, saved+1
		}
	}
	return saved, nil
}
