package policy

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/bmatcuk/doublestar/v4"
	"github.com/dlclark/regexp2/syntax"
)

// These keep a stranger's file from using up the hook's deadline.
const (
	longestList    = 2000
	longestPattern = 8 << 10
	longestGlob    = 512
	mostGlobCommas = 16
	// A project's file gets loadBudget, unless it is too small to need as much.
	loadBudget = 300 * time.Millisecond
	smallFile  = 16 << 10
)

// fault is what is wrong at a place such as "rule[2].pattern".
type fault struct{ place, cause string }

// decoder fills a layer from a TOML document, as the fields' tags direct. The
// TOML library could, but it ignores the case of keys, quotes values in its
// errors, and cannot say which of several tables is at fault.
type decoder struct {
	*layer
	deadline time.Time
}

func (d decoder) value(place string, raw any, into reflect.Value, is string) *fault {
	cause := ""
	switch target := into.Addr().Interface().(type) {
	case *bool:
		var ok bool
		if *target, ok = raw.(bool); !ok {
			cause = "must be true or false, without quotes"
		}
	case *int:
		*target, cause = number(raw, is)
	case *time.Duration:
		*target, cause = duration(raw, is)
	case *string:
		*target, cause = text(raw, is)
	case *map[string]string:
		*target = map[string]string{}
		return overrides(place, "", raw, *target, is)
	case *[]Check:
		return d.checks(place, raw, target)
	default:
		if into.Kind() == reflect.Slice {
			return d.list(place, raw, into, is)
		}
		return d.table(place, raw, into)
	}
	if cause != "" {
		return &fault{place, cause}
	}
	return nil
}

func (d decoder) table(place string, raw any, into reflect.Value) *fault {
	table, ok := raw.(map[string]any)
	if !ok {
		return &fault{place, "must be a table"}
	}
	var missing *fault
	fields, used := fieldsOf(into.Type()), 0
	for _, f := range fields {
		member, given := table[f.key]
		if !given {
			if f.required && missing == nil {
				missing = &fault{place, "needs the key " + f.key}
			}
			continue
		}
		used++
		if problem := d.member(join(place, f.key), member, into.Field(f.index), f); problem != nil {
			return problem
		}
	}
	if used < len(table) {
		return unknownKey(place, table, keysOf(fields))
	}
	return missing
}

func (d decoder) member(place string, raw any, into reflect.Value, f field) *fault {
	if !strings.Contains(place, "[") {
		d.set[place] = true
	}
	if f.under == "" {
		return d.value(place, raw, into, f.is)
	}
	table, ok := raw.(map[string]any)
	if !ok {
		return &fault{place, "must be a table with the key " + f.under}
	}
	if problem := unknownKey(place, table, []string{f.under}); problem != nil || len(table) == 0 {
		return problem
	}
	return d.value(join(place, f.under), table[f.under], into, f.is)
}

func (d decoder) list(place string, raw any, into reflect.Value, is string) *fault {
	items := reflect.ValueOf(raw)
	switch {
	case items.Kind() != reflect.Slice && into.Type().Elem().Kind() == reflect.Struct:
		return &fault{place, "must be a list of tables; head each with [[" + place + "]]"}
	case items.Kind() != reflect.Slice:
		return &fault{place, `must be a list, such as ["a", "b"]`}
	case items.Len() > longestList:
		return &fault{place, fmt.Sprintf("must have at most %d entries", longestList)}
	}
	into.Set(reflect.MakeSlice(into.Type(), items.Len(), items.Len()))
	for i := range items.Len() {
		if !d.deadline.IsZero() && time.Now().After(d.deadline) {
			return &fault{place, "takes too long to check; use fewer or simpler patterns"}
		}
		if problem := d.value(place+"["+strconv.Itoa(i)+"]", items.Index(i).Interface(), into.Index(i), is); problem != nil {
			return problem
		}
	}
	return nil
}

// checks keeps the order of the file, which is the order that they run in.
func (d decoder) checks(place string, raw any, into *[]Check) *fault {
	table, ok := raw.(map[string]any)
	if !ok {
		return &fault{place, `must be a table, such as { test = ["go", "test"] }`}
	}
	for _, key := range d.meta.Keys() {
		if len(key) < 3 || join(key[0], key[1]) != place {
			continue
		}
		check := Check{Name: key[2], Source: d.file, FromProject: d.origin == fromProject}
		words, _ := table[check.Name].([]any)
		for _, word := range words {
			if arg, ok := word.(string); ok {
				check.Argv = append(check.Argv, arg)
			}
		}
		if len(words) == 0 || len(check.Argv) < len(words) || check.Argv[0] == "" {
			return &fault{join(place, check.Name), `must list a program and its arguments, such as ["go", "test"]; no shell runs it`}
		}
		*into = append(*into, check)
	}
	return nil
}

// overrides also takes an id without quotes, which TOML reads as nested tables.
func overrides(place, id string, raw any, into map[string]string, is string) *fault {
	table, ok := raw.(map[string]any)
	if !ok && id == "" {
		return &fault{place, `must be a table, such as { "git.reset-hard" = "off" }`}
	}
	if !ok {
		word, cause := text(raw, is)
		if _, twice := into[id]; twice {
			cause = "is given twice; keep one"
		}
		if into[id] = word; cause != "" {
			return &fault{join(place, id), cause}
		}
	}
	for _, key := range sortedKeys(table) {
		if problem := overrides(place, join(id, key), table[key], into, is); problem != nil {
			return problem
		}
	}
	return nil
}

func number(raw any, bounds string) (value int, cause string) {
	from, to, _ := strings.Cut(bounds, "..")
	least, _ := strconv.ParseInt(from, 10, 64)
	most, _ := strconv.ParseInt(to, 10, 64)
	if n, ok := raw.(int64); ok && n >= least && n <= most {
		return int(n), ""
	}
	if least == most {
		return 0, "must be " + from + ", without quotes; this interlock reads no other"
	}
	return 0, "must be a whole number from " + from + " to " + to
}

func duration(raw any, longest string) (value time.Duration, cause string) {
	most, _ := time.ParseDuration(longest)
	spelled, _ := raw.(string)
	value, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(spelled, " ", "")))
	if err != nil || value <= 0 || value > most {
		return 0, `must be a time such as "90s" or "5m", of at most ` + longest
	}
	return value, ""
}

func text(raw any, is string) (value, cause string) {
	value, _ = raw.(string)
	switch {
	case strings.Contains(is, "|"):
		if value = fold(value); !slices.Contains(strings.Split(is, "|"), value) {
			cause = `must be "` + strings.ReplaceAll(is, "|", `" or "`) + `"`
		}
	case strings.TrimSpace(value) == "":
		cause = "must be text in quotes, and not empty"
	case is == "pattern":
		cause = patternFault(value)
	case is == "glob" && !doublestar.ValidatePattern(value):
		cause = "is not a valid glob; close each [ and {"
	case is == "glob" && (len(value) > longestGlob || strings.Count(value, ",") > mostGlobCommas):
		cause = "is too long or has too many alternatives; split it into several globs"
	case is == "glob" && value[0] == '$':
		cause = "starts with a variable, which is not expanded; use ~/ or the full path"
	}
	return value, cause
}

// fold reads "Fail_Closed" as "fail-closed".
func fold(word string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(strings.TrimSpace(word), "_", "-"), " ", "-"))
}

// patternFault only parses, since most patterns never need to be compiled.
func patternFault(pattern string) string {
	if len(pattern) > longestPattern {
		return "is longer than 8 KiB; split it"
	}
	if plainlyValid(pattern) {
		return ""
	}
	_, err := syntax.Parse(pattern, syntax.IgnoreCase)
	if err == nil {
		return ""
	}
	why := ""
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		why = " (" + strings.NewReplacer("%v", "…", "%c", "…").Replace(string(bad.Code)) + ")"
	}
	return "is not a valid pattern" + why
}

func unknownKey(place string, table map[string]any, known []string) *fault {
	for _, key := range sortedKeys(table) {
		switch {
		case slices.Contains(known, key):
		case place != "" && slices.Contains(keysOf(fieldsOf(reflect.TypeFor[Policy]())), key):
			return &fault{join(place, key), "is not a key of this table; move " + key + " above the first [table]"}
		default:
			return &fault{join(place, key), "is an unknown key; did you mean " + join(place, nearest(key, known)) + "?"}
		}
	}
	return nil
}

func nearest(word string, known []string) string {
	word = strings.ToLower(word[:min(len(word), 64)])
	distance := func(other string) int {
		edits := levenshtein.ComputeDistance(word, other)
		if strings.Contains(other, word) {
			return edits / 8 // "roots" is nearer to "workspace_roots" than to "docs"
		}
		return edits
	}
	return slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
}

func join(place, key string) string {
	if place == "" {
		return key
	}
	return place + "." + key
}

func sortedKeys[V any](table map[string]V) []string { return slices.Sorted(maps.Keys(table)) }
