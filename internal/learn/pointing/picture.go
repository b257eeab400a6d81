// Package pointing turns clicks on a picture of a page into an example for the synthesiser.
//
// The page runs only in the engine's Chromium. Whoever points gets pixels, boxes and plain texts, and none of its markup.
package pointing

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"

	"apimemcp/compiler/synth"
	"apimemcp/internal/read/screenshot"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

const maxSpots, maxWidth = 5000, 3 * chrome.ViewportWidth

//go:embed spots.js
var spotsSource string

// Picture is a page as a person sees it. Its sizes are in pixels.
type Picture struct {
	// URL is redacted.
	URL    string `json:"url"`
	Title  string `json:"title"`
	Width  int    `json:"width"`
	Height int    `json:"height"`
	// Tiles go from top to bottom.
	Tiles    []Tile   `json:"tiles"`
	Texts    []string `json:"texts"`
	Spots    []Spot   `json:"spots"`
	Warnings []string `json:"warnings,omitempty"`
}

// Tile is a JPEG of the page's whole width.
type Tile struct {
	Height int    `json:"height"`
	Image  []byte `json:"image"`
}

// Spot is a text or an image that can be clicked.
type Spot struct {
	// Element is the place of its element in the document, from 1.
	Element int `json:"element"`
	// Boxes have the left, top, width and height of each of its lines.
	Boxes [][4]int `json:"boxes"`
	// Texts are places in the picture's: its own text, and then those of the elements around it.
	Texts []int  `json:"texts"`
	Link  string `json:"link,omitempty"`
	Image string `json:"image,omitempty"`
	// Time is the datetime attribute around it.
	Time string `json:"time,omitempty"`
}

// Take photographs a page, and returns with it the copy of its document that synth.Load reads.
func Take(ctx context.Context, runs *engine.Engine, request engine.Request, log *slog.Logger) (_ *Picture, snapshot string, err error) {
	taken, err := screenshot.Take(ctx, runs, screenshot.Request{
		Request: request, Widths: []int{chrome.ViewportWidth}, MaxWidth: maxWidth,
		Probe: fmt.Sprintf("({snapshot: (%s)(), ...(%s)(%d, %d)})", synth.SnapshotSource, spotsSource, maxSpots, maxWidth),
	}, log)
	if err != nil {
		return nil, "", err
	}
	shot := taken.Screenshots[0]
	var probed struct {
		Snapshot string
		Texts    []string
		Spots    []Spot
	}
	if json.Unmarshal(shot.Probed, &probed) != nil || len(probed.Spots) == 0 {
		cause := cmp.Or(strings.Join(taken.Warnings, " "), "If its content is in a frame, give that frame's address.")
		return nil, "", fault.New(fault.Unsupported, "The page shows no text or image to point at. %s", cause)
	}
	picture := &Picture{URL: shot.FinalURL, Title: shot.Title, Texts: probed.Texts, Spots: probed.Spots, Warnings: taken.Warnings}
	for _, tile := range shot.Tiles {
		picture.Tiles = append(picture.Tiles, Tile{tile.Height, tile.Image})
		picture.Width, picture.Height = tile.Width, tile.Top+tile.Height
	}
	if len(picture.Spots) >= maxSpots {
		picture.Warnings = append(picture.Warnings, fmt.Sprintf("Only the first %d values can be clicked. The template reads the whole page.", maxSpots))
	}
	return picture, probed.Snapshot, nil
}
