package policy

import "reflect"

// salvage is the layer of a file that is TOML but no valid policy: its deny, ask
// and warn rules and its deny paths, each as far as it decodes. Reads and fetches
// go on while a policy is broken, and one typo must not unguard them.
func salvage(file string, from origin, document map[string]any) *layer {
	l := &layer{file: file, origin: from, set: map[string]bool{}}
	for _, raw := range entries(document["rule"]) {
		if r, ok := (decoder{layer: l}).salvageRule(raw); ok && r.Effect != Allow {
			r.settle(file, from)
			l.Rules = append(l.Rules, r)
		}
	}
	secrets, _ := document["secrets"].(map[string]any)
	for _, raw := range entries(secrets["deny_paths"]) {
		if glob, cause := text(raw, "glob"); cause == "" {
			l.Secrets.DenyPaths = append(l.Secrets.DenyPaths, glob)
		}
	}
	return l
}

// salvageRule needs only the required keys to be right.
func (d decoder) salvageRule(raw any) (r Rule, ok bool) {
	table, _ := raw.(map[string]any)
	into := reflect.ValueOf(&r).Elem()
	for _, f := range fieldsOf(into.Type()) {
		if d.value(f.key, table[f.key], into.Field(f.index), f.is) != nil && f.required {
			return r, false
		}
	}
	return r, true
}

// entries takes a lone value for a list of one.
func entries(raw any) (items []any) {
	list := reflect.ValueOf(raw)
	if list.Kind() != reflect.Slice {
		return []any{raw}
	}
	for i := range min(list.Len(), longestList) {
		items = append(items, list.Index(i).Interface())
	}
	return items
}
