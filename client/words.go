package client

import "redkite.dev/redkite/server/words"

// Quote puts text in double quotes as redis-cli does, escaping all that is not printable ASCII.
func Quote(text string) string { return string(words.AppendQuoted(nil, []byte(text))) }

// Join writes a command as a line that redis-cli reads back.
func Join(args []string) string { return words.Join(args...) }
