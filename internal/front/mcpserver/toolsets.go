package mcpserver

import (
	"cmp"
	"slices"
	"strings"

	"apimemcp/runtime/fault"
)

// templatesToolset has a tool for each template. It is off by default, since some clients stop at 40 tools.
const templatesToolset = "templates"

var toolsets = []struct {
	name  string
	tools []binder
}{
	{
		"core",
		[]binder{inspectPage, registerTemplate, executeExtraction, crawlSite, listTemplates, deleteTemplate, optimizeTemplate, buildRunner, addCommunityTemplate},
	},
	{"operations", []binder{downloadAssets, sendNotification, scheduleCheck, listSchedules, cancelSchedule, getExtractionStats, inspectRun, resumeRun, cancelRun}},
	{"logins", []binder{saveTemplateCookies, connectApp, confirmAppConnection, listAppConnections, requestLogin, forgetLogin}},
	{readToolset, append(fetchTools(), takeScreenshot, mapSite)},
	{"learn", []binder{browseOpen, browseSnapshot, browseAct, browseFinish, learnSite, rescanSite}},
}

func chooseToolsets(list string) (map[string]bool, error) {
	var defaults []string
	for _, set := range toolsets {
		defaults = append(defaults, set.name)
	}
	all := append(slices.Clone(defaults), templatesToolset)
	chosen := map[string]bool{}
	for name := range strings.FieldsSeq(strings.ToLower(strings.ReplaceAll(cmp.Or(list, "default"), ",", " "))) {
		names, isGroup := map[string][]string{"default": defaults, "all": all}[name]
		if !isGroup && !slices.Contains(all, name) {
			return nil, fault.New(fault.InvalidInput, "There is no toolset %q. Choose from default, all, %s.", name, strings.Join(all, ", "))
		}
		for _, member := range append(names, name) {
			chosen[member] = true
		}
	}
	return chosen, nil
}
