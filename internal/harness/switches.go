package harness

import (
	"path/filepath"
	"slices"
	"strings"

	"interlock/internal/host"
)

// SwitchesOff names the flag or variable with which a command in dir would start a
// harness without its hooks, or is empty. Env holds the NAME=value pairs that
// are set for the command.
func SwitchesOff(dir string, args, env []string) string {
	h := startedBy(args)
	if h == nil {
		return ""
	}
	for _, pair := range env {
		if name, value, _ := strings.Cut(pair, "="); h.offVariable(name, value) {
			return name
		}
	}
	for i := 1; i < len(args) && args[i] != "--"; i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		if short, ok := strings.CutPrefix(args[i], "-c"); ok && short != "" {
			flag, value = "-c", strings.TrimPrefix(short, "=")
		} else if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		if slices.Contains(h.offFlags, flag) || h.offOption(dir, flag, value) {
			return flag
		}
	}
	return ""
}

// startedBy also knows a harness by its package, which is what npx is given.
func startedBy(args []string) *Harness {
	if len(args) == 0 {
		return nil
	}
	for i := range table {
		h := &table[i]
		if name, _, _ := strings.Cut(filepath.Base(args[0]), "@"); name == h.Program || name == filepath.Base(h.npmPackage) {
			return h
		}
	}
	return nil
}

// offVariable counts a moved home too, as the registration stays in the old one.
func (h *Harness) offVariable(name, value string) bool {
	if name == h.FolderVariable || name == "HOME" {
		return value != ""
	}
	return slices.Contains(h.offVariables, name) && !slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(value))
}

func (h *Harness) offOption(dir, flag, value string) bool {
	switch h.Name + " " + flag {
	case "claude-code --setting-sources":
		return !slices.Contains(strings.Split(strings.ReplaceAll(value, " ", ""), ","), "user")
	case "claude-code --settings":
		if !strings.HasPrefix(strings.TrimSpace(value), "{") {
			if !filepath.IsAbs(value) {
				value = filepath.Join(dir, value)
			}
			value, _ = host.ReadText(value, 1<<20)
		}
		return Tampers("settings.json", "", value) != ""
	case "codex --disable", "codex disable":
		return value == "hooks" || value == "codex_hooks"
	case "codex -c", "codex --config":
		return strings.HasPrefix(value, "hooks.state") || Tampers("config.toml", "", value) != ""
	}
	return false
}
