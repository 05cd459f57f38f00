package rdb

// skipValue finds a value's end without building it, so that other cores can build it.
func (d *Decoder) skipValue(form Form) {
	switch form {
	case FormString, FormHashZipmap, FormListZiplist, FormSetIntset, FormZSetZiplist, FormHashZiplist,
		FormHashListpack, FormZSetListpack, FormSetListpack, FormHashPackedEarly:
		d.skipString()
	case FormList, FormSet, FormListQuicklist:
		d.skipEach("s")
	case FormHash:
		d.skipEach("ss")
	case FormZSet:
		for n := d.Count(); n > 0 && d.OK(); n-- {
			d.skipString()
			d.TextDouble()
		}
	case FormZSet2:
		d.skipEach("s8")
	case FormListQuicklist2:
		d.skipEach("ls")
	case FormHashTTLEarly:
		d.skipEach("lss")
	case FormHashTTL:
		d.skip("8")
		d.skipEach("lss")
	case FormHashPackedTTL:
		d.skip("8s")
	case FormValkeyHashTTL:
		d.skipEach("ss8")
	case FormStream, FormStream2, FormStream3, FormStream4, FormStream5:
		d.skipStream(form)
	case FormModule:
		d.skipModule()
	default:
		d.Fail(form.unsupported())
	}
}

// skip passes the fields of a layout: s is a string, l a length, and 8 that many bytes.
func (d *Decoder) skip(layout string) {
	for i := range len(layout) {
		switch layout[i] {
		case 's':
			d.skipString()
		case 'l':
			d.Length()
		default:
			d.take(8)
		}
	}
}

// skipEach passes a count and that many of a layout.
func (d *Decoder) skipEach(layout string) {
	for n := d.Count(); n > 0 && d.OK(); n-- {
		d.skip(layout)
	}
}

// A stream's id is two lengths, or 16 big-endian bytes.
func (d *Decoder) skipStream(form Form) {
	since := func(first Form, layout string) {
		if form >= first {
			d.skip(layout)
		}
	}
	d.skipEach("ss")            // nodes: first id, listpack
	d.skip("lll")               // entries, last id
	since(FormStream2, "lllll") // first id, greatest deleted id, entries ever added
	for groups := d.Count(); groups > 0 && d.OK(); groups-- {
		d.skip("sll")           // name, last delivered id
		since(FormStream2, "l") // entries read
		d.skipEach("888l")      // pending: id, time of delivery, deliveries
		for consumers := d.Count(); consumers > 0 && d.OK(); consumers-- {
			d.skip("s8")            // name, time seen
			since(FormStream3, "8") // time active
			d.skipEach("88")        // pending ids
		}
		if form >= FormStream5 {
			d.skipEach("88") // pending ids that XNACK released
		}
	}
	if form >= FormStream4 {
		d.skipIdempotentIDs()
	}
}

// skipIdempotentIDs passes over what a stream remembers for XADD IDMP.
func (d *Decoder) skipIdempotentIDs() {
	d.skip("ll") // for how long, and how many, idempotent ids are kept
	for producers := d.Count(); producers > 0 && d.OK(); producers-- {
		d.skipString()
		d.skipEach("sll") // idempotent id, entry's id
	}
	d.skip("ll") // idempotent ids added, duplicates seen
}
