package command

import (
	"strings"

	"redkite.dev/redkite/server/resp"
)

// The errors that many commands share.
const (
	ErrSyntax      resp.Error = "ERR syntax error"
	ErrWrongType   resp.Error = "WRONGTYPE Operation against a key holding the wrong kind of value"
	ErrNotInteger  resp.Error = "ERR value is not an integer or out of range"
	ErrNotFloat    resp.Error = "ERR value is not a valid float"
	ErrNotPositive resp.Error = "ERR value is out of range, must be positive"
	ErrOverflow    resp.Error = "ERR increment or decrement would overflow"
	ErrNotFinite   resp.Error = "ERR increment would produce NaN or Infinity"
	ErrNoSuchKey   resp.Error = "ERR no such key"
	ErrBadDB       resp.Error = "ERR DB index is out of range"
	ErrTooLong     resp.Error = "ERR string exceeds maximum allowed size (proto-max-bulk-len)"
	ErrOOM         resp.Error = "OOM command not allowed when used memory > 'maxmemory'."
	ErrNoAuth      resp.Error = "NOAUTH Authentication required."
	ErrLoading     resp.Error = "LOADING Redis is loading the dataset in memory"
)

// WrongArity is the error for the wrong number of arguments to a command.
func WrongArity(name string) error {
	return resp.Error("ERR wrong number of arguments for '" + name + "' command")
}

// BadSubcommandSyntax is the error for a subcommand whose arity is right and whose arguments are not.
func (c *Call) BadSubcommandSyntax() error {
	return resp.Errorf("ERR unknown subcommand or wrong number of arguments for '%s'. Try %s HELP.",
		Excerpt(c.Args[1], 128), strings.ToUpper(string(c.Args[0])))
}
