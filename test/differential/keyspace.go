package differential

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

func ruleList(names ...string) []Rule {
	rules := make([]Rule, len(names))
	for i, name := range names {
		rules[i] = commonRules[name]
	}
	return rules
}

// compareKeyspace compares every key of every database: type, deadline, contents and, if asked, encoding.
func (p *Pair) compareKeyspace(encodings bool) error {
	conn, err := p.dial(false)
	if err != nil {
		return err
	}
	defer conn.close()
	return conn.compareKeyspace(encodings)
}

func (t *twin) compareKeyspace(encodings bool) error {
	used := map[string]string{}
	for _, conn := range t.conns {
		info, err := conn.Info("keyspace")
		if err != nil {
			return err
		}
		maps.Copy(used, info)
	}
	for _, db := range slices.Sorted(maps.Keys(used)) {
		if err := t.compareDatabase(strings.TrimPrefix(db, "db"), encodings); err != nil {
			return fmt.Errorf("the keyspaces differ in %s: %w", db, err)
		}
	}
	return nil
}

func (t *twin) compareDatabase(db string, encodings bool) error {
	if _, err := t.compare(nil, "SELECT", db); err != nil {
		return err
	}
	keys, err := t.compare(ruleList("unordered"), "KEYS", "*")
	if err != nil {
		return err
	}
	for _, key := range keys.Strings() {
		if err := t.compareKey(key, encodings); err != nil {
			return err
		}
	}
	return nil
}

func (t *twin) compareKey(key string, encodings bool) error {
	kind, err := t.compare(nil, "TYPE", key)
	read := func(rules []Rule, args ...string) {
		if err == nil {
			_, err = t.compare(rules, args...)
		}
	}
	switch kind.Text {
	case "string":
		read(nil, "GET", key)
	case "list":
		read(nil, "LRANGE", key, "0", "-1")
	case "set":
		read(ruleList("unordered"), "SMEMBERS", key)
	case "zset":
		read(nil, "ZRANGE", key, "0", "-1", "WITHSCORES")
	case "hash":
		read(ruleList("unordered-pairs"), "HGETALL", key)
		fields := t.asker(oracle)("HKEYS", key).Strings()
		read(ruleList("milliseconds"), append([]string{"HPEXPIRETIME", key, "FIELDS", fmt.Sprint(len(fields))}, fields...)...)
	case "stream":
		rules := append(ruleList("timestamps"), mask("radix-tree-keys", "radix-tree-nodes"))
		read(rules, "XINFO", "STREAM", key, "FULL", "COUNT", "0")
	default:
		return fmt.Errorf("no way to read %q, whose type is %s", key, kind)
	}
	read(ruleList("milliseconds"), "PEXPIRETIME", key)
	if encodings {
		read(ruleList("encoding"), "OBJECT", "ENCODING", key)
	}
	return err
}
