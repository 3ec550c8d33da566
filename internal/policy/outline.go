package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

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
