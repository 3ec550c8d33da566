package trace

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"interlock/internal/argv"
	"interlock/internal/host"
	"interlock/internal/makefile"
	"interlock/internal/mark"
	"interlock/internal/shell"
)

// Tasks that a project defines in package.json or in a Makefile.

const (
	installs = "install i ci add"
	// managerCommands are the managers' own, and never name a script or a program.
	managerCommands = installs + " remove rm uninstall update up upgrade link unlink init create publish unpublish pack audit " +
		"config cache store workspaces prune rebuild dedupe version login logout import patch pm set get"
)

func bun(r *run) {
	first := argv.Spec(nodeFlags).Leading(r.cmd.Args[1:])
	if first.Operand(0) == "run" {
		first.Operands = first.From(1)
	}
	if slices.Contains(r.cmd.Args, "-e") || slices.Contains(r.cmd.Args, "--eval") {
		node(r)
	} else if argv.OneOf(path.Ext(first.Operand(0)), ".js .mjs .cjs .ts .tsx") {
		r.args = first
		r.interpret("node", nil)
	} else {
		packageScript(r)
	}
}

func packageScript(r *run) {
	r.obscured = true
	all := r.args
	r.args = argv.Spec(nodeFlags).Leading(r.cmd.Args[1:])
	named := argv.OneOf(r.args.Operand(0), "run run-script rum urn")
	if named {
		r.args = argv.Spec(nodeFlags).Leading(r.args.From(1))
	}
	name, rest := r.args.Operand(0), slices.DeleteFunc(slices.Clone(r.args.From(1)), func(word string) bool { return word == "--" })
	if r.name == "npm" { // it keeps the flags before "--" for itself
		rest = all.From(min(len(all.Operands), slices.Index(all.Operands, name)+1))
	}
	if dir := all.Value("-C"); dir != "" {
		r.changeDir(dir)
	}
	if name == "t" {
		name = "test"
	}
	file, scripts := r.packageScripts()
	names := []string{"pre" + name, name, "post" + name}
	switch {
	case all.Has("-w", "-F", "-r", "-g"): // other packages' scripts, which we do not look for
	case !named && (argv.OneOf(name, installs) || name == ""):
		if len(rest) == 0 && !all.Has("--ignore-scripts") {
			r.runScripts(file, scripts, []string{"preinstall", "install", "postinstall", "prepare"}, nil)
		}
		return
	case !named && argv.OneOf(name, managerCommands), !named && r.name == "npm" && !argv.OneOf(name, "test start stop restart"):
		return
	case scripts[name].Exists():
		r.runScripts(file, scripts, names, rest)
		return
	}
	// The others fall back on a program of that name.
	if r.name != "npm" && name != "" && !argv.OneOf(name, managerCommands+" test") {
		r.cmd.With(r.args.Operands...).Run()
	}
}

// packageScripts finds the nearest package.json.
func (r *run) packageScripts() (file string, scripts map[string]gjson.Result) {
	for dir := r.cmd.Dir; r.local() && path.IsAbs(dir) && mark.Known(dir); dir = path.Dir(dir) {
		if r.present(dir + "/package.json") {
			text, file, _ := r.code(dir + "/package.json")
			return file, gjson.Get(text, "scripts").Map()
		}
		if dir == "/" {
			break
		}
	}
	return "", nil
}

// present reports whether a file is there now, or has been written by the call.
func (r *run) present(word string) bool {
	_, real := r.locate(r.cmd, word, true)
	return r.files[real] != nil || host.Exists(real)
}

// runScripts runs those of the named scripts that exist. The second takes args.
func (r *run) runScripts(file string, scripts map[string]gjson.Result, names, args []string) {
	inner := r.cmd.With(r.cmd.Args...)
	inner.Dir = path.Dir(file)
	for i, name := range names {
		if text := scripts[name].Str; text != "" {
			if i == 1 {
				text += quoted(args)
			}
			r.Show(r.within(func() shell.Result { return inner.Spawn(shell.Script{Text: text, File: file, Args: []string{"sh"}}) }).Output)
		}
	}
}

func runMake(r *run) {
	if r.step.ReadOnly = r.has("-n"); r.step.ReadOnly {
		return
	}
	r.obscured = true
	for _, dir := range r.values("-C") {
		r.changeDir(dir)
	}
	name := r.args.Value("-f")
	for _, usual := range []string{"GNUmakefile", "makefile", "Makefile"} {
		if name == "" && r.local() && r.present(usual) {
			name = usual
		}
	}
	if name == "" {
		return
	}
	text, file, _ := r.code(name)
	var goals []string
	overrides := map[string]string{"CURDIR": r.cmd.Dir}
	for _, operand := range r.args.Operands {
		if variable, value, assigns := strings.Cut(operand, "="); assigns {
			overrides[variable] = value
		} else if _, err := strconv.Atoi(operand); err != nil { // a number is -j's
			goals = append(goals, operand)
		}
	}
	for _, line := range makefile.Recipes(text, goals, overrides) {
		inner := r.cmd.With(r.cmd.Args...)
		inner.Script, inner.Conditional = cmp.Or(file, r.cmd.Script), line.Conditional
		r.Show(inner.Spawn(shell.Script{Text: line.Text, Args: []string{"sh"}}).Output)
	}
}
