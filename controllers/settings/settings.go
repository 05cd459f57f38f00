// Package settings turns a RedisCluster's spec into the server's redis.conf.
//
// It is pure. Every value is checked by the server's own declarations and quoted, so what it
// renders always loads, and a user's text never becomes a directive.
package settings

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/server/config"
)

// Where the server listens, and where it finds its files.
const (
	ClientPort   = 6379
	PrimaryPort  = 6380
	HTTPPort     = 9121
	SentinelPort = 26379

	DataDir  = "/data"
	FilesDir = "/etc/redkite"

	ConfigFile           = "redis.conf"
	PasswordFile         = "password"
	OperatorPasswordFile = "operator-password"
	MemberPasswordFile   = "member-password"
	SentinelConfigFile   = "sentinel.conf"
)

// Setting is one checked line of redis.conf.
type Setting struct {
	Name  string
	Value string // as CONFIG SET takes it
	Shown string // as CONFIG GET shows it
	Live  bool   // it can change without a restart
}

// Settings are ordered by name.
type Settings []Setting

// For returns a server's settings. Its error names every entry of spec.config that is at fault.
func For(spec *redkitev1.RedisClusterSpec) (Settings, error) {
	byName := map[string]Setting{}
	var faults []string
	for _, key := range slices.Sorted(maps.Keys(spec.Config)) {
		setting, err := fromUser(spec, key)
		if _, repeated := byName[setting.Name]; err == nil && repeated {
			err = fmt.Errorf("%s is set twice, under different spellings", setting.Name)
		}
		if err != nil {
			faults = append(faults, "spec.config: "+err.Error())
			continue
		}
		byName[setting.Name] = setting
	}
	if len(faults) > 0 {
		return nil, errors.New(strings.Join(faults, "; "))
	}
	for name, value := range fromOperator(spec) {
		if _, chosen := byName[name]; chosen {
			continue
		}
		setting, err := checkOwn(name, value)
		if err != nil {
			return nil, err
		}
		byName[name] = setting
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b Setting) int { return strings.Compare(a.Name, b.Name) }), nil
}

// KeyspaceEvents is the one setting that the application may change.
const KeyspaceEvents = "notify-keyspace-events"

// FromApplication returns the line that keeps the application's KeyspaceEvents. There is none for
// a value with which a server might not start.
func FromApplication(events string) Settings {
	setting, err := check(KeyspaceEvents, []string{events})
	if events == "" || err != nil {
		return nil
	}
	return Settings{setting}
}

// Headroom is the part of a memory limit that is kept for what maxmemory does not count:
// the Go runtime, clients' buffers and snapshots.
func Headroom(limit int64) int64 { return max(limit/4, 64<<20) }

// MaxMemory is how much data a server may hold under a memory limit.
func MaxMemory(limit int64) int64 { return limit - Headroom(limit) }

func fromOperator(spec *redkitev1.RedisClusterSpec) map[string]string {
	durability := spec.EffectiveDurability()
	values := map[string]string{
		"port":               strconv.Itoa(ClientPort),
		"primary-port":       strconv.Itoa(PrimaryPort),
		"http-port":          strconv.Itoa(HTTPPort),
		"dir":                DataDir,
		"operator-pass-file": FilesDir + "/" + OperatorPasswordFile,
		"protected-mode":     yesNo(!spec.Auth.Disabled),
		"maxmemory":          strconv.FormatInt(MaxMemory(spec.MemoryLimit()), 10),
		"appendonly":         yesNo(!spec.Storage.Ephemeral),
		"appendfsync":        appendFsync[durability],
		"sync-replication":   yesNo(durability != redkitev1.DurabilityAsync),
		"save":               "", // the log starts with a snapshot; a second one would only fill the volume
	}
	if announcesPodIP(spec) {
		values[announceMemberIP] = "yes"
	}
	if !spec.Auth.Disabled {
		values["requirepass-file"] = FilesDir + "/" + PasswordFile
	}
	return values
}

var appendFsync = map[redkitev1.Durability]string{
	redkitev1.DurabilitySafe:   "auto",
	redkitev1.DurabilityStrict: "always",
	redkitev1.DurabilityAsync:  "everysec",
}

func yesNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}

// ownChecked holds the operator's own lines. They are few, and checking them would be half the work of a plan.
var ownChecked sync.Map

func checkOwn(name, value string) (Setting, error) {
	line := [2]string{name, value}
	if setting, known := ownChecked.Load(line); known {
		return setting.(Setting), nil
	}
	setting, err := check(name, []string{value})
	if err == nil {
		ownChecked.Store(line, setting)
	}
	return setting, err
}

func check(name string, args []string) (Setting, error) {
	description, _ := config.Describe(name)
	if description.List {
		args = []string{strings.Join(args, " ")}
	}
	shown, err := config.Normalize(name, args)
	if err != nil {
		return Setting{}, err
	}
	setting := Setting{Name: description.Name, Value: args[0], Shown: shown, Live: description.Live}
	if description.List {
		// In full: CONFIG SET keeps the parts of a list that it is not given.
		setting.Value = shown
	}
	return setting, nil
}

// File renders redis.conf.
func (s Settings) File() string {
	var file strings.Builder
	for _, setting := range s {
		file.WriteString(config.Line(setting.Name, setting.Value) + "\n")
	}
	return file.String()
}

// Names lists the settings' names.
func (s Settings) Names() []string {
	names := make([]string, len(s))
	for i, setting := range s {
		names[i] = setting.Name
	}
	return names
}

// Databases is how many databases a server with these settings has.
func (s Settings) Databases() int {
	description, _ := config.Describe("databases")
	shown := description.Default
	if i := slices.Index(s.Names(), description.Name); i >= 0 {
		shown = s[i].Shown
	}
	count, _ := strconv.Atoi(shown) // checked by its declaration
	return count
}

// RestartOnly returns the settings that a running server cannot take.
func (s Settings) RestartOnly() Settings {
	return slices.DeleteFunc(slices.Clone(s), func(setting Setting) bool { return setting.Live })
}

// Changes returns the live settings in which a running server differs. Those named in earlier,
// and wanted no more, go back to their defaults; any other is left as the application set it.
func (s Settings) Changes(running map[string]string, earlier []string) Settings {
	wanted, names := slices.Clone(s), s.Names()
	for _, name := range earlier {
		description, known := config.Describe(name)
		if _, present := running[name]; known && present && !slices.Contains(names, name) {
			wanted = append(wanted, Setting{Name: name, Value: description.Default, Shown: description.Default, Live: description.Live})
		}
	}
	return slices.DeleteFunc(wanted, func(setting Setting) bool { return !setting.Live || running[setting.Name] == setting.Shown })
}
