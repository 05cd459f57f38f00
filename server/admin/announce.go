package admin

// Announce gives a data server or a voter the addresses that its clients are told in place of the members' names,
// until it restarts. Peers go on using the names.
var Announce = Op[AnnounceOrder, None]{"announce"}

// AnnounceOrder is the request of Announce.
type AnnounceOrder struct {
	// Addresses is a value of the setting announce-addresses.
	Addresses string `json:"addresses"`
}
