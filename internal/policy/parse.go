package policy

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"interlock/internal/display"
	"interlock/internal/rule"
	"interlock/internal/verdict"
)

// ruleFile is all that a rules.toml may hold.
type ruleFile struct {
	Version int    `key:"version" is:"1..1"`
	Rules   []Rule `key:"rule"`
}

// parse turns a file's text into a layer. It looks at no other file.
func parse(file, text string, from origin) (*layer, *Error) {
	invalid := func(line int, cause string) (*layer, *Error) {
		return nil, &Error{Code: verdict.SchemaInvalid, File: file, Line: line, Cause: cause}
	}
	l := &layer{file: file, origin: from, set: map[string]bool{}}
	var tooDeep int
	if l.lines, tooDeep = scan(text); tooDeep > 0 {
		return invalid(tooDeep, "is nested more deeply than any policy needs")
	}
	var document map[string]any
	meta, err := toml.Decode(text, &document)
	if err != nil {
		syntax, _ := errors.AsType[toml.ParseError](err)
		// The library's own line is one too far when a line ends too early.
		before := text[:min(max(syntax.Position.Start, 0), len(text))]
		return invalid(1+strings.Count(before, "\n"), "is not valid TOML: "+syntaxHint(syntax.Message))
	}
	l.meta = meta
	d := decoder{layer: l}
	if from == fromProject && len(text) > smallFile {
		d.deadline = time.Now().Add(loadBudget)
	}
	if f := d.document(document); f != nil {
		return invalid(l.lineOf(f.place), display.Clip(f.place, 100)+" "+f.cause)
	}
	return l, nil
}

// syntaxHint stands in for the TOML library's message, which quotes the file.
func syntaxHint(message string) string {
	for _, hint := range [][2]string{
		{"already", "a key or table is given twice; keep one"},
		{"UTF-", "save the file as UTF-8"},
		{"0x0d", "its lines end in a bare CR; save it with LF or CRLF"},
		{"control character", "it holds a control character; save the file as plain UTF-8 text"},
		{"escape", "a backslash needs 'single quotes' around the text"},
		{"strings cannot contain newlines", "a closing quote is missing"},
	} {
		if strings.Contains(message, hint[0]) {
			return hint[1]
		}
	}
	return `expected key = value, with plain spaces and text in straight "quotes", or a [table]`
}

func (d decoder) document(document map[string]any) *fault {
	l := d.layer
	var f *fault
	if filepath.Base(l.file) == rulesFile {
		var only ruleFile
		f = d.table("", document, reflect.ValueOf(&only).Elem())
		l.Rules = only.Rules
	} else {
		f = d.table("", document, reflect.ValueOf(&l.Policy).Elem())
	}
	if f != nil {
		return f
	}
	if l.set["beads"] && !l.set["beads.close_reason"] {
		l.Beads.CloseReason, l.set["beads.close_reason"] = Warn, true
	}
	for i := range l.Rules {
		l.Rules[i].settle(l.file, l.origin)
	}
	for i := range l.Guidance {
		l.Guidance[i].Source = l.file
	}
	for i, step := range l.Bootstrap {
		if (step.Read == "") == (step.Tool == "") {
			return &fault{fmt.Sprintf("bootstrap.steps[%d]", i), "must have either read or tool"}
		}
	}
	return l.checkOverrides()
}

// checkOverrides refuses an override that would do nothing.
func (l *layer) checkOverrides() *fault {
	for _, class := range switchable {
		s := l.section(class)
		for _, id := range sortedKeys(*s.overrides) {
			place := s.name + ".overrides." + id
			switch builtin, known := rule.ByID(id); {
			case !known:
				return &fault{place, "names no built-in rule; the nearest is " + nearest(id, builtinIDs())}
			case builtin.Class == verdict.Catastrophic:
				return &fault{place, "names a catastrophic rule, which is always on; remove it"}
			case TableOf(builtin.Class) != s.name:
				return &fault{place, "belongs in " + TableOf(builtin.Class) + ".overrides"}
			}
		}
	}
	return nil
}

func builtinIDs() []string {
	var ids []string
	for _, builtin := range rule.All() {
		ids = append(ids, builtin.ID)
	}
	return ids
}

// outline knows where a file's keys are, which the TOML library keeps to itself.
type outline struct {
	meta toml.MetaData
	// lines has the line of each of meta's keys.
	lines []int
}

// lineOf finds the line of a place such as "rule[2].pattern", or else that of
// the nearest key around it.
func (o outline) lineOf(place string) int {
	line, longest := 1, 0
	tables := map[string]int{}
	for i, key := range o.meta.Keys() {
		name := ""
		for depth, part := range key {
			name = join(name, part)
			if o.meta.Type(key[:depth+1]...) == "ArrayHash" {
				if depth == len(key)-1 {
					tables[name]++
				}
				name = fmt.Sprintf("%s[%d]", name, tables[name]-1)
			}
		}
		if shared := min(len(name), len(place)); shared > longest && i < len(o.lines) && (encloses(name, place) || encloses(place, name)) {
			line, longest = o.lines[i], shared
		}
	}
	return line
}

func encloses(outer, inner string) bool {
	rest, ok := strings.CutPrefix(inner, outer)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// scan lists the line of each table header and each "=". It also finds the first
// line that nests too deeply, on which the TOML library would take minutes.
func scan(text string) (lines []int, tooDeep int) {
	const deepest = 16
	line, depth, dots, inValue := 1, 0, 0, false
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\n':
			line, dots, inValue = line+1, 0, inValue && depth > 0
		case '#', '"', '\'':
			skipped := text[i : i+textLength(text[i:])]
			line += strings.Count(skipped, "\n")
			i += len(skipped) - 1
		case '=':
			lines, dots, inValue = append(lines, line), 0, true
		case '[', '{':
			if depth++; depth == 1 && !inValue {
				lines = append(lines, line)
			}
		case ']', '}':
			depth--
		case ',':
			dots = 0
		case '.':
			dots++
		}
		if depth > deepest || dots > deepest {
			return nil, line
		}
	}
	return lines, 0
}

// textLength is the length of the comment or string that text starts with.
func textLength(text string) int {
	if text[0] == '#' {
		comment, _, _ := strings.Cut(text, "\n")
		return len(comment)
	}
	quote := text[:1]
	if slices.Contains([]string{`"""`, `'''`}, text[:min(3, len(text))]) {
		quote = text[:3]
	}
	for i := len(quote); i < len(text); i++ {
		if text[i] == '\\' && quote[0] == '"' {
			i++
		} else if strings.HasPrefix(text[i:], quote) && (len(quote) == 1 || !strings.HasPrefix(text[i+1:], quote)) {
			return i + len(quote)
		}
	}
	return len(text)
}
