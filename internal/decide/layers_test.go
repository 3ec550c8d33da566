package decide_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"interlock/internal/argv"
	"interlock/internal/hooktest"
)

// layers lists the packages on the hooks' path. Each may import only from rows above its own.
var layers = []string{
	"rules argv call display mark host jsonline",
	"effect verdict patch secretfile sqlscan credential inline",
	"shell gitfacts rule harness state gitline",
	"makefile",
	"policy loss trace audit",
	"check roles workflow beads pushgate",
	"status",
	"decide",
	"hook",
	"interlock-pre interlock-post",
}

func layerOf(importPath string) int {
	name := importPath[strings.LastIndex(importPath, "/")+1:]
	return slices.IndexFunc(layers, func(row string) bool { return argv.OneOf(name, row) })
}

func TestImportsFlowOneWayAndFewStartProcesses(t *testing.T) {
	cmd := exec.Command("go", "list", "-deps", "-f", "{{.ImportPath}} {{join .Imports \" \"}}", "./hooks/interlock-pre", "./hooks/interlock-post")
	cmd.Dir = hooktest.Root()
	listing, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		words := strings.Fields(line)
		name, imports := words[0], words[1:]
		if argv.OneOf(name, "net net/http text/template github.com/spf13/cobra github.com/yuin/goldmark") {
			t.Errorf("the hooks link %s, which is heavy or reaches the network", name)
		}
		if !strings.HasPrefix(name, "interlock/") {
			continue
		}
		if slices.Contains(imports, "os/exec") && !argv.OneOf(name, "interlock/internal/gitfacts interlock/internal/pushgate") {
			t.Errorf("%s can start processes", name)
		}
		if layerOf(name) < 0 {
			t.Errorf("%s is on the hooks' path and in no layer", name)
		}
		for _, imported := range imports {
			if strings.HasPrefix(imported, "interlock/") && layerOf(imported) >= layerOf(name) {
				t.Errorf("%s imports %s, against the flow", name, imported)
			}
		}
	}
}
