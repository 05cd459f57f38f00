package config

import (
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// MemberAddresses hold the host and port that clients are given for a member or a sentinel, by the first label of its name.
type MemberAddresses map[string]string

// String is the setting's value.
func (a MemberAddresses) String() string {
	var entries []string
	for _, label := range slices.Sorted(maps.Keys(a)) {
		entries = append(entries, label+"="+a[label])
	}
	return strings.Join(entries, " ")
}

// Of returns the address for a member-name, if there is one.
func (a MemberAddresses) Of(name string) (host, port string, found bool) {
	label, _, _ := strings.Cut(name, ".")
	address, found := a[label]
	if found {
		host, port, _ = net.SplitHostPort(address) // checked by its declaration
	}
	return host, port, found
}

var memberAddresses = scalar("label=host:port, with spaces between", func(s string) (addresses MemberAddresses, _ error) {
	for entry := range strings.FieldsSeq(s) {
		label, address, _ := strings.Cut(entry, "=")
		host, digits, _ := net.SplitHostPort(address)
		port, portErr := strconv.ParseUint(digits, 10, 16)
		_, ipErr := netip.ParseAddr(host)
		if label == "" || hasOtherThan("-")(label) || host == "" || ipErr != nil && hasOtherThan("-.")(host) || portErr != nil || port == 0 {
			return nil, refusal("each entry must be the first label of a member-name, an equals sign, and a host with its port")
		}
		if addresses == nil {
			addresses = MemberAddresses{}
		}
		addresses[label] = address
	}
	return addresses, nil
}, MemberAddresses.String)
