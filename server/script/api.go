package script

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strconv"
	"strings"

	"redkite.dev/redkite/server/lua"
	"redkite.dev/redkite/server/numeric"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/version"
)

// commandWork is what a command counts for, so that a script of slow ones is soon polled.
const commandWork = 1000

const replicateAll = 3

var logLevels = [...]slog.Level{slog.LevelDebug, slog.LevelDebug, slog.LevelInfo, slog.LevelWarn}

func (b *sandbox) openRedis() *lua.Table {
	redis := b.s.NewLibrary("redis", lua.Library{
		"call": b.call, "pcall": b.protectedCall, "acl_check_cmd": b.checkACL, "setresp": b.setResp,
		"error_reply": errorReply, "status_reply": statusReply, "sha1hex": sha1Hex, "set_repl": setRepl,
	})
	setNumbers(b.s, redis, 0, "REPL_NONE", "REPL_AOF", "REPL_REPLICA", "REPL_ALL")
	setNumbers(b.s, redis, 2, "REPL_SLAVE")
	b.addLogAndVersion(redis)
	return redis
}

// addLogAndVersion adds what a library may also use while it loads.
func (b *sandbox) addLogAndVersion(redis *lua.Table) {
	b.s.Register(redis, lua.Library{"log": b.writeLog})
	setNumbers(b.s, redis, 0, "LOG_DEBUG", "LOG_VERBOSE", "LOG_NOTICE", "LOG_WARNING")
	var major, minor, patch int
	if _, err := fmt.Sscanf(version.Redis, "%d.%d.%d", &major, &minor, &patch); err != nil {
		panic(err)
	}
	setNumbers(b.s, redis, major<<16|minor<<8|patch, "REDIS_VERSION_NUM")
	b.s.Set(redis, lua.Name("REDIS_VERSION"), lua.String(version.Redis))
}

func setNumbers(s *lua.State, t *lua.Table, first int, names ...string) {
	for i, name := range names {
		s.Set(t, lua.Name(name), lua.Int(first+i))
	}
}

func raise(s *lua.State, text resp.Error) { s.Raise(errorTable(s, text).Value()) }

// commandArgs points into the Lua strings that are the native's arguments.
func (b *sandbox) commandArgs() ([][]byte, resp.Error) {
	values := b.s.Args()
	if len(values) == 0 {
		return nil, "ERR Please specify at least one argument for this redis lib call"
	}
	args, digits := slices.Grow(b.args[:0], len(values))[:len(values)], b.digits[:0]
	for i, v := range values {
		switch {
		case v.IsString():
			args[i] = v.Bytes()
		case v.IsNumber():
			start := len(digits)
			digits = appendArgument(digits, v.Float())
			args[i] = digits[start:len(digits):len(digits)]
		default:
			return nil, "ERR Lua redis lib command arguments must be strings or integers"
		}
	}
	b.args, b.digits = args, digits
	return args, ""
}

// appendArgument writes a number in full, unlike tostring.
func appendArgument(dst []byte, n float64) []byte {
	switch {
	case math.Abs(n) <= 1<<62 && float64(int64(n)) == n:
		return strconv.AppendInt(dst, int64(n), 10)
	case math.IsNaN(n):
		return lua.AppendNumber(dst, n)
	}
	return numeric.AppendFloat(dst, n)
}

// command runs the native's arguments as a command, and pushes the reply or an error table.
func (b *sandbox) command() (ok bool) {
	s := b.s
	s.Work(commandWork)
	args, fault := b.commandArgs()
	if fault != "" {
		s.Push(errorTable(s, fault).Value())
		return false
	}
	top := s.Top()
	s.Hold()
	err := b.host.Call(args, &b.out)
	b.replies.open = b.replies.open[:0]
	s.Release()
	if err != nil {
		s.SetTop(top)
		s.Push(countedError(s, resp.AsError(err)))
		return false
	}
	s.SetTop(top + 1)
	return true
}

func (b *sandbox) call(s *lua.State) int {
	if !b.command() {
		s.Raise(s.Pop())
	}
	return 1
}

func (b *sandbox) protectedCall(*lua.State) int {
	b.command()
	return 1
}

func (b *sandbox) checkACL(s *lua.State) int {
	args, fault := b.commandArgs()
	if fault != "" {
		raise(s, fault)
	}
	permitted, err := b.host.Permits(args)
	if err != nil {
		raise(s, resp.AsError(err))
	}
	return s.Return(lua.Bool(permitted))
}

// intArg returns the first argument, or 0 if it is no number.
func intArg(s *lua.State) int64 {
	n, _ := s.Arg(1).ToNumber()
	return lua.Truncate(n)
}

func (b *sandbox) setResp(s *lua.State) int {
	if s.Top() != 1 {
		raise(s, "ERR redis.setresp() requires one argument.")
	}
	protocol := intArg(s)
	if protocol != 2 && protocol != 3 {
		raise(s, "ERR RESP version must be 2 or 3.")
	}
	b.setProtocol(protocol == 3)
	return 0
}

// setRepl only checks its argument. Every write reaches the journal, so that none that is
// acknowledged is lost.
func setRepl(s *lua.State) int {
	if s.Top() != 1 {
		raise(s, "ERR redis.set_repl() requires one argument.")
	}
	if intArg(s)&^replicateAll != 0 {
		raise(s, "ERR Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.")
	}
	return 0
}

func (b *sandbox) writeLog(s *lua.State) int {
	if s.Top() < 2 {
		raise(s, "ERR redis.log() requires two arguments or more.")
	}
	if _, ok := s.Arg(1).ToNumber(); !ok {
		raise(s, "ERR First argument must be a number (log level).")
	}
	level := intArg(s)
	if level < 0 || level >= int64(len(logLevels)) {
		raise(s, "ERR Invalid log level.")
	}
	if !b.log.Enabled(context.Background(), logLevels[level]) {
		return 0
	}
	text := s.NewBuffer()
	for i, v := range s.Args()[1:] {
		if i > 0 && v.IsText() {
			text.AddByte(' ')
		}
		text.AddText(v)
	}
	b.log.Log(context.Background(), logLevels[level], "script", "text", strings.Clone(text.Finish().Text()))
	s.Work(commandWork)
	return 0
}

const errReplyArgument = "ERR wrong number or type of arguments"

// errorReply takes the first word for the code. Text of one word gets the code ERR.
func errorReply(s *lua.State) int {
	text := errReplyArgument
	if s.Top() == 1 && s.Arg(1).IsString() {
		code, message, ok := strings.Cut(strings.TrimPrefix(cText(s.Arg(1)), "-"), " ")
		if !ok {
			code, message = "ERR", code
		}
		text = code + " " + strings.Trim(message, "\r\n")
	}
	return s.Return(errorTable(s, resp.Error(text)).Value())
}

func statusReply(s *lua.State) int {
	if s.Top() != 1 || !s.Arg(1).IsString() {
		return s.Return(errorTable(s, errReplyArgument).Value())
	}
	return s.Return(tagged(s, keyOK, s.Arg(1)).Value())
}

func sha1Hex(s *lua.State) int {
	if s.Top() != 1 {
		raise(s, "ERR wrong number of arguments")
	}
	text := s.Arg(1)
	if text.IsNumber() {
		text = s.NumberText(text.Float())
	}
	digest := digestOf(text.Bytes())
	return s.Return(s.NewString(digest[:]))
}
