package command

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestAServersLogCountsWhatItDrops(t *testing.T) {
	reader, writer := io.Pipe()
	log := &serverLog{out: writer}
	const lines = 3 * maxUnreadLogBytes / 1024
	for range lines {
		fmt.Fprintln(log, strings.Repeat("x", 1023))
	}
	go func() {
		log.flush()
		_ = writer.Close()
	}()
	text, _ := io.ReadAll(reader)
	kept := strings.Count(string(text), "x\n")
	dropped := 0
	for _, note := range strings.Split(string(text), "warning: ")[1:] {
		var count int
		_, _ = fmt.Sscan(note, &count)
		dropped += count
	}
	if dropped == 0 || kept+dropped != lines {
		t.Errorf("of %d lines, %d were kept and %d said to be dropped", lines, kept, dropped)
	}
}
