package browser

import (
	"context"
	"encoding/base64"
)

// Area is a rectangle of the page, in CSS pixels from its top left corner.
type Area struct {
	X      int `json:"x"`
	Y      int `json:"y"`
	Width  int `json:"width"`
	Height int `json:"height"`
}

// Shot says what to photograph. The zero value is a PNG of the viewport.
type Shot struct {
	// Area may reach beyond the viewport.
	Area *Area
	// Quality, from 1 to 100, asks for a JPEG.
	Quality int
}

// Resize sets the size of the viewport of the tab in front.
func (s *Session) Resize(ctx context.Context, width, height int) error {
	return s.do(ctx, func(context.Context) error {
		s.width, s.height = width, height
		return s.applySize()
	})
}

func (s *Session) applySize() error {
	front, size := s.current.front(), [2]int{s.width, s.height}
	if s.sized[front] == size {
		return nil
	}
	if err := s.current.page().SetViewportSize(s.width, s.height); err != nil {
		return err
	}
	// After a capture Chromium goes back to the size that the capturing DevTools session had set.
	_, err := front.Send("Emulation.setDeviceMetricsOverride", map[string]any{
		"width": s.width, "height": s.height, "screenWidth": s.width, "screenHeight": s.height, "deviceScaleFactor": 1, "mobile": false,
	})
	s.sized[front] = size
	return err
}

// Screenshot photographs the tab in front.
func (s *Session) Screenshot(ctx context.Context, shot Shot) ([]byte, error) {
	return call(ctx, s, func(context.Context) ([]byte, error) {
		if err := s.applySize(); err != nil {
			return nil, err
		}
		return s.current.photograph(shot)
	})
}

func (t *tab) photograph(shot Shot) ([]byte, error) {
	params := map[string]any{"optimizeForSpeed": true}
	if shot.Quality > 0 {
		params["format"], params["quality"] = "jpeg", shot.Quality
	}
	if area := shot.Area; area != nil {
		params["captureBeyondViewport"] = true
		params["clip"] = map[string]any{"x": area.X, "y": area.Y, "width": area.Width, "height": area.Height, "scale": 1}
	}
	reply, err := t.front().Send("Page.captureScreenshot", params)
	if err != nil {
		return nil, err
	}
	fields, _ := reply.(map[string]any)
	data, _ := fields["data"].(string)
	return base64.StdEncoding.DecodeString(data)
}
