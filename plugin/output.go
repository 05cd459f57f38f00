package plugin

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"redkite.dev/redkite/client/shell"
)

// output is the value of --output.
type output struct{ json bool }

func (o *output) Type() string { return "format" }

func (o *output) String() string { return map[bool]string{false: "text", true: "json"}[o.json] }

func (o *output) Set(format string) error {
	if o.json = strings.EqualFold(format, "json"); !o.json && !strings.EqualFold(format, "text") {
		return errors.New("the formats are text and json")
	}
	return nil
}

func printJSON[Value any](p *program, value Value) error {
	encoder := json.NewEncoder(p.con.Out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// finish prints a command's result.
func finish[Result any](c call, result Result, format string, args ...any) error {
	if c.output.json {
		return printJSON(c.program, result)
	}
	_, err := fmt.Fprintln(c.con.Out, plainLines(fmt.Sprintf(format, args...)))
	return err
}

// say tells the user something that is no result.
func (p *program) say(format string, args ...any) {
	fmt.Fprintln(p.con.Err, plainLines(fmt.Sprintf(format, args...)))
}

// A consent is the flag without which an order that does harm is not given.
type consent struct {
	flag  string
	given bool
	// askable lets a person at a terminal confirm in its place.
	askable bool
}

func confirmation(command *cobra.Command) *consent {
	c := &consent{flag: "yes", askable: true}
	command.Flags().BoolVarP(&c.given, c.flag, "y", false, "Go ahead without asking")
	return c
}

func acceptanceOfLoss(command *cobra.Command) *consent {
	c := &consent{flag: "accept-data-loss"}
	command.Flags().BoolVar(&c.given, c.flag, false, "Go ahead. Without it, only say what would be lost")
	return c
}

// obtain says what is about to happen, and returns nil if it may.
func (c call) obtain(leave *consent, plan string) error {
	c.say("%s", plan)
	if leave.given {
		return nil
	} else if !leave.askable || !shell.IsTerminal(c.con.In) {
		return misused.errorf("nothing has changed: to go ahead, add --%s", leave.flag)
	}
	fmt.Fprintf(c.con.Err, "Type the cluster's name, %s, to go ahead: ", c.cluster)
	if answer, _ := bufio.NewReader(c.con.In).ReadString('\n'); strings.TrimSpace(answer) != c.cluster { // the end of input declines
		return misused.errorf("nothing has changed: that is not the cluster's name")
	}
	return nil
}
