// Package host answers questions about this machine's paths and files. It
// changes nothing and starts no process.
package host

import (
	"os"
	"path/filepath"
	"strings"
)

// Within reports whether path is dir or lies under it, by segment. Both are
// clean and absolute; an empty dir holds nothing.
func Within(path, dir string) bool { return dir != "" && path == dir || Below(path, dir) }

// Below is Within without dir itself.
func Below(path, dir string) bool {
	if dir == "" || dir == "/" {
		return dir == "/" && len(path) > 1 && path[0] == '/'
	}
	return len(path) > len(dir) && path[len(dir)] == '/' && path[:len(dir)] == dir
}

// WithinAny reports whether path is Within one of dirs.
func WithinAny(path string, dirs []string) bool {
	for _, dir := range dirs {
		if Within(path, dir) {
			return true
		}
	}
	return false
}

// Real is where the kernel would take an absolute path. Unlike
// filepath.EvalSymlinks it also answers for what does not exist yet, and so
// follows a dangling link to the file that a write would create.
func Real(path string) string { return Resolve(path, ReadLink) }

// ReadLink is the target of a symlink, or "" for anything else.
func ReadLink(path string) string {
	target, _ := os.Readlink(path)
	return target
}

// Resolve is Real with the caller's own knowledge of links.
func Resolve(path string, readLink func(string) string) string {
	const mostLinks, longestPath = 40, 4096
	if len(path) > longestPath {
		return filepath.Clean(path)
	}
	resolved := "/"
	for links := 0; path != ""; {
		var name string
		name, path, _ = strings.Cut(path, "/")
		next := filepath.Join(resolved, name)
		target := ""
		if len(next) > len(resolved) && links < mostLinks {
			target = readLink(next)
		}
		if target == "" {
			resolved = next
			continue
		}
		links++
		path = target + "/" + path
		if filepath.IsAbs(target) {
			resolved = "/"
		}
	}
	return resolved
}

// Exists reports whether anything lies at path, even a dangling link.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsDir reports whether path leads to a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// RepositoryRoot is the nearest folder at or above path that holds a .git, or "".
func RepositoryRoot(path string) string {
	for ; filepath.IsAbs(path); path = filepath.Dir(path) {
		if Exists(filepath.Join(path, ".git")) {
			return path
		}
		if path == "/" {
			break
		}
	}
	return ""
}
