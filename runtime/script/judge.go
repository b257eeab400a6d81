package script

import "embed"

//go:embed judge/*.js
var judgeFiles embed.FS

// The parts of the judge, so that a run compiles only those that it needs. Each declares functions, and they share one scope.
var (
	// JudgeCore declares judgeRun, and all that it needs for a run of one page without a browser.
	JudgeCore = judgePart("run", "reply", "value")
	// JudgeRequests is for a run in Chromium.
	JudgeRequests = classify + judgePart("requests")
	// JudgeList is for a template that paginates.
	JudgeList = judgePart("list", "totals")
)

func judgePart(names ...string) (source string) {
	for _, name := range names {
		text, _ := judgeFiles.ReadFile("judge/" + name + ".js") // They are embedded.
		source += "\n" + string(text)
	}
	return source
}
