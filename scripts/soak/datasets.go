//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const datasetPages, rowsPerPage = 4, 15

// datasetToken names one row of one dataset.
func datasetToken(dataset string, row int) string { return fmt.Sprintf("%s-%d", dataset, row) }

func (s *soak) registerDataset(ctx context.Context) error {
	_, err := s.steady.do(ctx, "register_extraction_template", object{
		"templateId": "dataset", "domainPattern": "127.0.0.1", "engine": "static", "timeoutMs": 90_000,
		"executableScript": `[...document.querySelectorAll('li a')].map((link) => ({token: link.textContent, url: link.href}))`,
		"paginate":         object{"next": "a[rel=next]", "maxPages": datasetPages + 1},
		"follow":           object{"field": "url", "template": "browser", "into": "items"},
	})
	return err
}

// writeDataset has the server that gets killed write a list with its details into a file, and resumes until it is whole.
func (s *soak) writeDataset(ctx context.Context, name string) {
	file := "output/" + name + ".jsonl"
	arguments := object{"templateId": "dataset", "targetUrl": s.site.URL + "/list/" + name + "/0", "outputPath": file, "resume": true}
	for {
		began, asked := time.Now(), s.second.Load()
		reply, err := asked.call(ctx, "execute_native_extraction", arguments)
		if ctx.Err() != nil {
			return
		}
		if reply.Get("success").Bool() {
			break
		}
		cutOff := err != nil && asked.died(ctx) && within(ctx, time.Minute, func() bool { return s.second.Load() != asked })
		if !cutOff && (reply.Get("errorCode").Str != "incomplete" || !s.killedSince(began, chromium, renderer, driver)) {
			s.fail("no kill explains dataset %s: %s, %v", name, reply.Raw, err)
			return
		}
		s.count("resumptions of a dataset")
	}
	s.count("datasets")
	s.checkDataset(name, s.path("workspace/"+file))
}

func (s *soak) checkDataset(name, path string) {
	written, err := os.ReadFile(path)
	rows := slices.Collect(strings.Lines(string(written)))
	if err != nil || len(rows) != datasetPages*rowsPerPage {
		s.fail("dataset %s has %d rows: %v", name, len(rows), err)
	}
	for i, row := range rows {
		token := datasetToken(name, i)
		isItem := func(got gjson.Result, want string) bool { return got.Str == want }
		if gjson.Get(row, "token").Str != token || !slices.EqualFunc(gjson.Get(row, "items").Array(), items(token), isItem) {
			s.fail("row %d of dataset %s is %s", i, name, row)
		}
	}
}
