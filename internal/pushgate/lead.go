package pushgate

import (
	"context"
	"slices"
	"strings"

	"interlock/internal/argv"
	"interlock/internal/effect"
	"interlock/internal/gitfacts"
	"interlock/internal/host"
	"interlock/internal/mark"
	"interlock/internal/verdict"
)

const (
	gitOptions argv.Spec = "-C= -c= --git-dir= --work-tree= --namespace= --config-env="
	// keepsFiles are git's commands that change neither the work tree nor where a branch stands.
	keepsFiles = "add commit fetch push remote"
)

// lead is what a call does before a push, and so after the checks have run.
type lead struct {
	commits []*effect.Effect
	// heads are the new names that it gives to the commit that is checked out.
	heads     []string
	objection *objection
}

func (p push) lead(ctx context.Context, t effect.Trace) (l lead) {
	var edit, unseen *effect.Step
	object := func(o objection) lead { return lead{objection: &o} }
	certain := slices.Collect(p.step.After.All())
	for _, step := range t.Steps[:p.step.Index] {
		commits := p.commitsOf(step)
		command := gitCommand(step)
		switch head := newHead(command); {
		case commits != nil && edit != nil:
			o := mismatch("`"+edit.Text()+"` changes files after they have run", pushApart)
			o.action = verdict.Block
			return object(o)
		case commits != nil && unseen != nil:
			return object(mismatch("`"+unseen.Text()+"` may change files after they have run", pushApart))
		case commits != nil && slices.Contains(certain, step):
			l.commits = append(l.commits, commits...)
		case step.ReadOnly, step.Wrapper, len(command) > 0 && argv.OneOf(command[0], keepsFiles):
		case head != "":
			l.heads = append(l.heads, head)
		case len(command) > 0:
			return object(mismatch("`"+step.Text()+"` comes between them and the push", pushApart))
		case p.edits(ctx, step):
			edit = step
		case len(step.Effects) == 0 && !step.Builtin:
			unseen = step
		}
	}
	return l
}

func (p push) commitsOf(step *effect.Step) (commits []*effect.Effect) {
	for _, e := range step.Effects {
		if e.Op == effect.Save && e.Git.Commit && host.RepositoryRoot(e.Path) == p.top {
			commits = append(commits, e)
		}
	}
	return commits
}

// edits reports whether a step changes a file that a commit could take in.
func (p push) edits(ctx context.Context, step *effect.Step) bool {
	return slices.ContainsFunc(step.Effects, func(e *effect.Effect) bool {
		return e.Op.Changes() && (!mark.Bounded(e.Path) || host.Within(e.Path, p.top) && !gitfacts.Repo{Dir: p.top}.Ignores(ctx, e.Path))
	})
}

// gitCommand is a git step's arguments from the subcommand on.
func gitCommand(step *effect.Step) []string {
	if step.Program() != "git" {
		return nil
	}
	return gitOptions.Leading(step.Args[1:]).Operands
}

// newHead is the branch or tag that a git command makes at HEAD, or "".
func newHead(command []string) string {
	if len(command) == 0 {
		return ""
	}
	args := argv.Spec("-b,-B,-c,-C,--create -m,--message=").Parse(command[1:])
	if command[0] == "branch" {
		args = argv.Spec("-b,-m,-M,--move").Parse(command[1:])
	}
	if len(args.Operands) == 1 && (command[0] == "tag" || argv.OneOf(command[0], "checkout switch branch") && args.Has("-b")) {
		return args.Operands[0]
	}
	return ""
}

// otherRef names something that the push sends whose files are not HEAD's, or is "".
func (p push) otherRef(ctx context.Context, l lead) string {
	ask := func(args ...string) string {
		output, _ := gitfacts.Run(ctx, p.top, args...)
		return strings.TrimSpace(output)
	}
	tree := func(ref string) string {
		return ask("rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{tree}")
	}
	branch := ask("symbolic-ref", "--quiet", "HEAD")
	current := []string{"", "HEAD", "@", branch, strings.TrimPrefix(branch, "refs/heads/")}
	refspecs := p.refspecs
	if len(refspecs) == 0 {
		refspecs = configured(ask("config", "--get-regexp", `^(remote\..*\.(push|mirror)|push\.default)$`), p.step)
	}
	for _, refspec := range refspecs {
		source, _, _ := strings.Cut(strings.TrimPrefix(refspec, "+"), ":")
		sources := []string{source}
		switch {
		case source == "--tags":
			// Tags on what is checked out, on its history or on a remote send nothing more.
			if ask("rev-list", "--max-count=1", "--tags", "--not", "HEAD", "--remotes", "--") != "" {
				return "a tag's commit"
			}
			continue
		case strings.HasPrefix(source, "--"), strings.Contains(source, "*"), strings.TrimPrefix(refspec, "+") == ":":
			sources = strings.Fields(ask("for-each-ref", "--format=%(refname)", "refs/heads"))
		}
		for _, ref := range sources {
			if !slices.Contains(current, ref) && !slices.Contains(l.heads, ref) && (l.commits != nil || !mark.Known(ref) || tree(ref) != tree("HEAD")) {
				return mark.Show(strings.TrimPrefix(ref, "refs/heads/"))
			}
		}
	}
	return ""
}

// configured is what settings make a bare `git push` send beyond the current
// branch. Those that the call itself gives could name anything.
func configured(settings string, step *effect.Step) (refspecs []string) {
	for line := range strings.Lines(settings) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), " "); {
		case strings.HasSuffix(key, ".push"):
			refspecs = append(refspecs, value)
		case value == "matching", strings.HasSuffix(key, ".mirror") && value != "false":
			refspecs = append(refspecs, "--all")
		}
	}
	given := strings.Join(slices.Concat(step.Env, gitOptions.Leading(step.Args[1:]).Values("-c", "--config-env")), " ")
	if given = strings.ToLower(given); strings.Contains(given, "remote.") || strings.Contains(given, "push.default") || strings.Contains(given, "git_config") {
		refspecs = append(refspecs, mark.Unknown)
	}
	return refspecs
}
