package rule

import (
	"io"
	"slices"
	"strings"
	"sync"

	"interlock/internal/argv"
	"interlock/rules"
)

const (
	ruleHeading = "\n[[rule]]"
	// headSize is how far into a pack its list of programs may reach.
	headSize = 1024
)

// pack is one file of rules, of which only the head has been read.
type pack struct {
	// programs has a line for each program: the name that patterns use, then
	// the others that it goes by.
	programs string
	text     func() string
	entries  func() []*entry
}

// entry is a rule as text, with the keys that say whether it is worth decoding.
// Those at the top of its pack are added to its own.
type entry struct {
	pack, text    string
	match, unless []string
	flags         string
	rule          func() Rule
}

// Reading what is embedded cannot fail, so its errors go unchecked.
var packs = sync.OnceValue(func() []pack {
	files, _ := rules.Packs.ReadDir(".")
	all, head := make([]pack, len(files)), make([]byte, headSize)
	for i, file := range files {
		opened, _ := rules.Packs.Open(file.Name())
		size, _ := io.ReadFull(opened, head)
		text := sync.OnceValue(func() string {
			content, _ := rules.Packs.ReadFile(file.Name())
			return strings.ReplaceAll(string(content), "\r\n", "\n")
		})
		all[i] = pack{
			programs: strings.Join(stringsOf(string(head[:size]), "programs"), "\n"),
			text:     text,
			entries:  sync.OnceValue(func() []*entry { return cut(strings.TrimSuffix(file.Name(), ".toml"), text()) }),
		}
	}
	return all
})

func cut(name, text string) []*entry {
	parts := strings.Split(text, ruleHeading)
	var entries []*entry
	for _, part := range parts[1:] {
		both := func(key string) []string { return slices.Concat(stringsOf(part, key), stringsOf(parts[0], key)) }
		e := &entry{pack: name, text: part, match: both("match"), unless: both("unless"), flags: strings.Join(both("flags"), " ")}
		e.rule = sync.OnceValue(e.decode)
		entries = append(entries, e)
	}
	return entries
}

// stringsOf reads a key that holds a string, or an array of them, with no
// escapes. That takes a hundredth of the time of decoding the TOML, and a test
// holds the two to the same result.
func stringsOf(text, key string) []string {
	_, rest, found := strings.Cut(text, "\n"+key+" = ")
	if !found {
		return nil
	}
	end := "\n"
	if strings.HasPrefix(rest, "[") {
		end = "]"
	}
	rest, _, _ = strings.Cut(rest, end)
	var values []string
	for {
		if _, rest, found = strings.Cut(rest, `"`); !found {
			return values
		}
		var value string
		value, rest, _ = strings.Cut(rest, `"`)
		values = append(values, value)
	}
}

// nameOf is the name by which the pack's patterns know a program, or "".
func (p pack) nameOf(program string) string {
	if !argv.OneOf(program, p.programs) {
		return ""
	}
	for names := range strings.SplitSeq(p.programs, "\n") {
		if argv.OneOf(program, names) {
			name, _, _ := strings.Cut(names, " ")
			return name
		}
	}
	return ""
}
