package script

import (
	"bytes"
	"log/slog"
	"strings"
	"time"

	"redkite.dev/redkite/server/lua"
	"redkite.dev/redkite/server/resp"
)

const loadTimeout = 500 * time.Millisecond

// loader is the sandbox of functions, with the few globals that a library sees while it loads.
type loader struct {
	*sandbox
	globals *lua.Table
	library *Library // being loaded
	names   map[string]bool
}

func newLoader(log *slog.Logger) *loader {
	l := &loader{sandbox: newSandbox(log, nil)}
	s := l.s
	redis := s.NewTable(0, 8)
	s.Register(redis, lua.Library{"register_function": l.register})
	l.addLogAndVersion(redis)
	l.globals = tagged(s, lua.String("redis"), redis.Value())
	forbidMissing(s, redis)
	forbidMissing(s, l.globals)
	l.globals.Freeze()
	return l
}

// loadingHost ends a load that takes too long. A library has no way to its other methods.
type loadingHost struct {
	Host
	unhurried bool
}

func (h loadingHost) Poll(running time.Duration) error {
	if running > loadTimeout && !h.unhurried {
		return resp.Error("ERR FUNCTION LOAD timeout")
	}
	return nil
}

func (l *loader) load(source []byte, limits Limits) (*Library, error) {
	name, body, err := parseLibrary(string(source))
	if err != nil {
		return nil, err
	}
	proto, err := lua.Compile(body, "@user_function")
	if err != nil {
		return nil, resp.Errorf("ERR Error compiling function: %v", err)
	}
	s, library := l.s, &Library{Name: strings.Clone(name), Source: bytes.Clone(source)}
	l.prepare(loadingHost{unhurried: limits.Unhurried}, limits.Memory)
	s.BeginKept()
	defer l.finish()

	globals := s.Globals
	s.Globals, l.library, l.names = l.globals, library, map[string]bool{}
	fault := s.Protect(func() { s.Call1(s.Load(proto)) })
	s.Globals, l.library, l.names = globals, nil, nil
	if fault != nil {
		return nil, "ERR Error registering functions: " + describe(fault.Value)
	}
	if len(library.Functions) == 0 {
		return nil, resp.Error("ERR No functions registered")
	}
	var callbacks []lua.Value
	for _, f := range library.Functions {
		callbacks = append(callbacks, f.callback)
	}
	library.codeBytes = s.SizeOf(callbacks...)
	return library, nil
}

// register is redis.register_function.
func (l *loader) register(s *lua.State) int {
	if l.library == nil {
		raise(s, "ERR redis.register_function can only be called on FUNCTION LOAD command")
	}
	var f *Function
	switch s.Top() {
	case 1:
		f = namedArguments(s)
	case 2:
		if !s.Arg(1).IsText() {
			raise(s, "ERR first argument to redis.register_function must be a string")
		}
		if s.Arg(2).Function() == nil {
			raise(s, "ERR second argument to redis.register_function must be a function")
		}
		f = &Function{Name: s.Arg(1).String(), callback: s.Arg(2)}
	default:
		raise(s, "ERR wrong number of arguments to redis.register_function")
	}
	if !isName(f.Name) {
		raise(s, errBadName)
	}
	if l.names[f.Name] {
		raise(s, "ERR Function already exists in the library")
	}
	l.names[f.Name], f.library = true, l.library
	l.library.Functions = append(l.library.Functions, f)
	return 0
}

func namedArguments(s *lua.State) *Function {
	t := s.Arg(1).Table()
	if t == nil {
		raise(s, "ERR calling redis.register_function with a single argument is only applicable to Lua table (representing named arguments).")
	}
	f, named := &Function{}, false
	for key, value := range t.All {
		if !key.IsText() {
			raise(s, "ERR named argument key given to redis.register_function is not a string")
		}
		switch strings.ToLower(key.Text()) {
		case "function_name":
			f.Name, named = textArgument(s, value, "function_name"), true
		case "description":
			f.Description = new(textArgument(s, value, "description"))
		case "callback":
			if f.callback = value; value.Function() == nil {
				raise(s, "ERR callback argument given to redis.register_function must be a function")
			}
		case "flags":
			f.Flags = flagsArgument(s, value.Table())
		default:
			raise(s, "ERR unknown argument given to redis.register_function")
		}
	}
	if !named {
		raise(s, "ERR redis.register_function must get a function name argument")
	}
	if f.callback.IsNil() {
		raise(s, "ERR redis.register_function must get a callback argument")
	}
	return f
}

func textArgument(s *lua.State, v lua.Value, name string) string {
	if !v.IsText() {
		raise(s, resp.Errorf("ERR %s argument given to redis.register_function must be a string", name))
	}
	return v.String()
}

func flagsArgument(s *lua.State, list *lua.Table) (flags Flags) {
	if list == nil {
		raise(s, "ERR flags argument to redis.register_function must be a table representing function flags")
	}
	for i := 1; !list.At(i).IsNil(); i++ {
		flag, ok := flagNamed(strings.ToLower(list.At(i).Text()))
		if !ok {
			raise(s, "ERR unknown flag given")
		}
		flags |= flag
	}
	return flags
}
