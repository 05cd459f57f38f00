package backup

import (
	"bytes"
	"reflect"
	"testing"
	"time"

	"redkite.dev/redkite/server/admin"
)

var sampleManifest = manifest{Name: "a<b", Files: []admin.File{
	{Name: "shard-0.rdb", Size: 9, Stream: "abc", Offset: 1234, Time: time.Unix(1e9, 0).UTC(), Slots: []admin.SlotRange{{First: 0, Last: 16383}}},
}}

func TestNoFlippedBitChangesARecord(t *testing.T) {
	data, err := encodeRecord(sampleManifest)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := decodeRecord[manifest](bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))); err != nil || !reflect.DeepEqual(got, sampleManifest) {
		t.Fatalf("got %+v, %v", got, err)
	}
	for bit := range 8 * len(data) {
		flipped := bytes.Clone(data)
		flipped[bit/8] ^= 1 << (bit % 8)
		if got, err := decodeRecord[manifest](flipped); err == nil && !reflect.DeepEqual(got, sampleManifest) {
			t.Errorf("this passes: %s", flipped)
		}
	}
}

func FuzzRecord(f *testing.F) {
	data, _ := encodeRecord(sampleManifest)
	for _, seed := range []string{string(data), "null", "{}", `{"files":[{}]}`, ""} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if m, err := decodeRecord[manifest](data); err == nil && finished(admin.Manifest(m)).IsZero() {
			t.Errorf("%q passes with no time", data)
		}
		if l, err := decodeRecord[leg](data); err == nil && l.Number == 0 {
			t.Errorf("%q passes with no number", data)
		}
	})
}
