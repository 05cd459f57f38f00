package managed

import (
	"context"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/config"
)

// HandleAnnounce has a Mux answer admin.Announce, since a voter has no CONFIG SET.
func HandleAnnounce(mux *admin.Mux, settings *config.Store) {
	admin.Announce.Handle(mux, func(_ context.Context, order admin.AnnounceOrder) (admin.None, error) {
		if err := settings.Set("announce-addresses", order.Addresses); err != nil {
			return admin.None{}, admin.Refused.Errorf("%v", err)
		}
		return admin.None{}, nil
	})
}
