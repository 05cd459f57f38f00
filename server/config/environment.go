package config

import (
	"net/netip"
	"os"
	"strings"
)

// fromEnvironment are the settings that REDKITE_NAME can give. A release that lacks one ignores the
// variable, where it would refuse the line, so one pod template suits both.
var fromEnvironment = []string{"member-name", "member-ip", "member-pass-file", "access-file"}

func (l *loader) readEnvironment() error {
	for _, name := range fromEnvironment {
		variable := "REDKITE_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		if value := os.Getenv(variable); value != "" {
			if err := l.apply("$"+variable, []string{name, value}); err != nil {
				return err
			}
		}
	}
	return nil
}

var ipAddress = text.describedAs("IP address").unless(func(s string) bool {
	_, err := netip.ParseAddr(s)
	return s != "" && err != nil
}, "it must be an IP address")
