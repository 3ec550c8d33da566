package host

import (
	"path/filepath"
	"strings"
)

// GitDir is the folder that holds the history of the work tree whose top is root.
// Linked reports that root is a linked worktree, which shares it with others.
func GitDir(root string) (dir string, linked bool) {
	dir = filepath.Join(root, ".git")
	text, _ := ReadText(dir, 4096)
	target, ok := strings.CutPrefix(strings.TrimSpace(text), "gitdir: ")
	if !ok {
		return dir, false
	}
	if !filepath.IsAbs(target) {
		target = root + "/" + target
	}
	dir = Real(target)
	if parent := filepath.Dir(dir); filepath.Base(parent) == "worktrees" {
		return filepath.Dir(parent), true
	}
	return dir, false
}
