package pubsub

import (
	"bytes"
	"fmt"

	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
)

// NotifyFields publishes an event about a hash's fields on the subkey channels that the settings ask for.
func (b *Broker) NotifyFields(tx *keyspace.Tx, key []byte, event string, fields [][]byte) {
	var list []byte
	for _, field := range fields {
		list = fmt.Appendf(list, ",%d:%s", len(field), field)
	}
	list = bytes.TrimPrefix(list, []byte(","))
	events := tx.Settings.NotifyKeyspaceEvents
	if events&config.EventSubkeyspace != 0 {
		b.Publish(Channel, append(eventChannel(tx, "__subkeyspace@"), key...), fmt.Appendf(nil, "%s|%s", event, list))
	}
	if events&config.EventSubkeyevent != 0 {
		b.Publish(Channel, append(eventChannel(tx, "__subkeyevent@"), event...), fmt.Appendf(nil, "%d:%s|%s", len(key), key, list))
	}
	// A line feed parts key from field, so a key that has one would pose as another.
	if events&config.EventSubkeyspaceItem != 0 && bytes.IndexByte(key, '\n') < 0 {
		for _, field := range fields {
			b.Publish(Channel, fmt.Appendf(eventChannel(tx, "__subkeyspaceitem@"), "%s\n%s", key, field), []byte(event))
		}
	}
	if events&config.EventSubkeyspaceEvent != 0 {
		b.Publish(Channel, fmt.Appendf(eventChannel(tx, "__subkeyspaceevent@"), "%s|%s", event, key), list)
	}
}
