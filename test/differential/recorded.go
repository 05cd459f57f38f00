package differential

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/test/servers"
)

// Recorded is a short command sequence with the replies that Redis 8.8 gave.
//
// A scalar reply is its type mark and its bytes read as Latin-1, an array is a list, another aggregate is an object
// from its mark to a list, and null is not compared.
type Recorded struct {
	Name     string
	Commands [][]string
	Replies  []any
}

// ReadRecorded reads a JSON file of cases.
func ReadRecorded(path string) ([]Recorded, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var cases []Recorded
	err = json.Unmarshal(data, &cases)
	return cases, err
}

// Run empties the server and runs the case on a new connection.
func (c Recorded) Run(server *servers.Process) error {
	conn, err := server.Dial()
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.Call("FLUSHALL"); err != nil {
		return err
	}
	for i, args := range c.Commands {
		reply, err := conn.Do(args...)
		if err != nil {
			return fmt.Errorf("%s: %w", client.Join(args), err)
		}
		if got := recordedForm(reply); c.Replies[i] != nil && !reflect.DeepEqual(got, c.Replies[i]) {
			return fmt.Errorf("%s\n   got %q\n  want %q", client.Join(args), got, c.Replies[i])
		}
	}
	return nil
}

// recordedForm returns a reply as encoding/json would decode its record.
func recordedForm(r client.Reply) any {
	if r.Nil {
		return r.String()
	}
	if !r.Kind.IsAggregate() {
		runes := []rune{rune(r.Kind)}
		for _, b := range []byte(r.Text) {
			runes = append(runes, rune(b))
		}
		return string(runes)
	}
	elems := make([]any, len(r.Elems))
	for i, elem := range r.Elems {
		elems[i] = recordedForm(elem)
	}
	if r.Kind == client.Array {
		return elems
	}
	return map[string]any{string(r.Kind): elems}
}
