// Package aof keeps the journal on disk, as a multi-part append-only file in Redis's layout.
//
// A manifest names a base, which is a snapshot, and the files of commands that follow it. Commands are
// written in batches of whole transactions, each sealed by a comment line that Redis skips.
//
// The log's gate passes an offset only when the manifest on disk leads to it. A file is synced whole
// before the next one is listed, so only the last can have a torn tail. A file whose sync failed is
// never trusted again: the log goes on by a rewrite.
package aof

import (
	"bytes"
	"hash/crc32"
	"strconv"
)

// A file of commands that Redkite wrote is:
//
//	#REDKITE 1 salt                                     the header, sealed as an empty batch
//	#RK epoch offset mark synced time closed crc check
//	#                                                   then for each batch
//	commands
//	#RK epoch offset mark synced time closed crc check
//	######                                              then padding, perhaps
const (
	headerPrefix  = "#REDKITE "
	formatVersion = 1
	batchPrefix   = "#\r\n" // tells a batch from commands that Redis appended
	sealPrefix    = "#RK "
	longestSeal   = 256
)

// Position is a place in a server's history.
type Position struct {
	// Offset is the journal's, and Mark is what was known to be committed.
	Offset, Mark int64
}

// A seal ends a batch.
type seal struct {
	Position
	epoch  int64 // always 0, and only keeps its place in the line
	synced int64 // how much of the file was durable before the batch was written
	time   int64
	closed int64 // 1 after a clean shutdown
	crc    int64 // of the batch
}

func (s *seal) fields() [7]*int64 {
	return [...]*int64{&s.epoch, &s.Offset, &s.Mark, &s.synced, &s.time, &s.closed, &s.crc}
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// check ties a seal to its file and its place, so that a value that looks like one is not taken for one.
func check(line []byte, salt uint32, at int64) int64 {
	return int64(crc32.Update(salt^uint32(at), castagnoli, line))
}

// appendSeal appends a seal that starts at a place in the file.
func appendSeal(dst []byte, s seal, salt uint32, at int64) []byte {
	start := len(dst)
	dst = append(dst, sealPrefix...)
	for _, field := range s.fields() {
		dst = append(strconv.AppendInt(dst, *field, 10), ' ')
	}
	dst = strconv.AppendInt(dst, check(dst[start:], salt, at), 10)
	if endsPaddingLine(at + int64(len(dst)-start+2)) {
		dst = append(dst, ' ') // Redis would refuse the empty line that was left
	}
	return append(dst, "\r\n"...)
}

// parseSeal returns the size of the seal that starts text, or zero if none does.
func parseSeal(text []byte, salt uint32, at int64) (s seal, size int) {
	size = len(sealPrefix)
	number := func() (n int64) {
		for ; size < len(text) && text[size]-'0' <= 9; size++ {
			n = n*10 + int64(text[size]-'0')
		}
		return n
	}
	for _, field := range s.fields() {
		*field = number()
		size++
	}
	if checked := size; size > len(text) || number() != check(text[:checked], salt, at) {
		return seal{}, 0
	}
	for _, end := range [...]string{"\r\n", " \r\n"} {
		if bytes.HasPrefix(text[size:], []byte(end)) {
			return s, size + len(end)
		}
	}
	return seal{}, 0
}

// Padding is comment lines written ahead of the log: syncing bytes that replace others costs half as
// much as syncing a file that grows. Its lines end in the middle of sectors, so that what a crash
// leaves of a batch never seems to start a line.
const (
	paddingLine = 512
	paddingSize = 256 << 10
)

func endsPaddingLine(at int64) bool { return at%paddingLine == paddingLine/2-1 }

var paddingLines = bytes.Repeat(append(bytes.Repeat([]byte{'#'}, paddingLine-1), '\n'), paddingSize/paddingLine)

// paddingFrom returns about size bytes of padding for a place in a file. It ends a line.
func paddingFrom(at, size int64) []byte {
	return paddingLines[(at+paddingLine/2)%paddingLine : min(size/paddingLine+2, paddingSize/paddingLine)*paddingLine]
}
