package script

import (
	"bytes"
	"container/list"
	"crypto/sha1"
	"encoding/hex"

	"redkite.dev/redkite/server/lua"
	"redkite.dev/redkite/server/resp"
)

// The bounds on the scripts that came by EVAL. The least recently used go first, but never the newest.
const (
	maxEvalScripts = 500
	maxEvalBytes   = 64 << 20
)

// DigestLength is the length of a script's name: its SHA-1 in hexadecimal.
const DigestLength = 2 * sha1.Size

// Script is a compiled EVAL body.
type Script struct {
	Digest string
	Flags  Flags
	source string
	proto  *lua.Proto
	recent *list.Element // nil if it came by SCRIPT LOAD, and so stays
}

func (s *Script) size() int { return len(s.source) + s.proto.Size() }

// Cache holds scripts by digest and by source, so that a repeated EVAL needs no SHA-1.
type Cache struct {
	// Evicted counts the scripts that the bounds pushed out.
	Evicted int64

	byDigest    map[string]*Script
	used        [256]*Script // a shortcut to those that ran lately
	bySource    map[string]*Script
	recent      list.List
	recentBytes int
	sourceBytes int
	codeBytes   int
}

func digestOf(text []byte) (digest [DigestLength]byte) {
	sum := sha1.Sum(text)
	hex.Encode(digest[:], sum[:])
	return digest
}

// Flush forgets every script.
func (c *Cache) Flush() { *c = Cache{Evicted: c.Evicted} }

// Len returns the number of scripts.
func (c *Cache) Len() int { return len(c.byDigest) }

// ByDigest returns the script with a digest in either case, or nil. It changes nothing.
func (c *Cache) ByDigest(digest []byte) *Script {
	if len(digest) != DigestLength {
		return nil
	}
	if s := c.used[usedIndex(digest)]; s != nil && s.Digest == string(digest) {
		return s
	}
	var lower [DigestLength]byte
	return c.byDigest[string(appendLower(lower[:0], digest))]
}

func usedIndex[T string | []byte](digest T) byte { return digest[0]*23 + digest[1]*5 + digest[2] }

func appendLower(dst, text []byte) []byte {
	for _, c := range text {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		dst = append(dst, c)
	}
	return dst
}

// FlagsOf returns what a source declares, without compiling it. It changes nothing.
func FlagsOf(source []byte) Flags {
	if !bytes.HasPrefix(source, []byte(shebang)) {
		return Undeclared
	}
	flags, _, err := parseScript(string(source[:bytes.IndexByte(source, '\n')+1]))
	if err != nil {
		return Undeclared
	}
	return flags
}

// Use makes s the last to be evicted.
func (c *Cache) Use(s *Script) {
	c.used[usedIndex(s.Digest)] = s
	if s.recent != nil {
		c.recent.MoveToBack(s.recent)
	}
}

// Add returns the script for a source, which it compiles if need be. If keep, it is never evicted.
func (c *Cache) Add(source []byte, keep bool) (*Script, error) {
	s := c.bySource[string(source)]
	if s == nil {
		var err error
		if s, err = compileScript(source); err != nil {
			return nil, err
		}
		c.insert(s)
	}
	if keep {
		c.unlist(s)
	}
	for c.recent.Len() > maxEvalScripts || c.recent.Len() > 1 && c.recentBytes > maxEvalBytes {
		c.evict(c.recent.Front().Value.(*Script))
	}
	return s, nil
}

func compileScript(source []byte) (*Script, error) {
	digest := digestOf(source)
	s := &Script{Digest: string(digest[:]), source: string(source)}
	flags, body, err := parseScript(s.source)
	if err != nil {
		return nil, err
	}
	s.Flags = flags
	if s.proto, err = lua.Compile(body, "@user_script"); err != nil {
		return nil, resp.Errorf("ERR Error compiling script (new function): %v", err)
	}
	return s, nil
}

func (c *Cache) insert(s *Script) {
	if c.byDigest == nil {
		c.byDigest, c.bySource = map[string]*Script{}, map[string]*Script{}
	}
	c.byDigest[s.Digest], c.bySource[s.source] = s, s
	s.recent = c.recent.PushBack(s)
	c.recentBytes += s.size()
	c.sourceBytes += len(s.source)
	c.codeBytes += s.proto.Size()
}

func (c *Cache) unlist(s *Script) {
	if s.recent != nil {
		c.recent.Remove(s.recent)
		s.recent = nil
		c.recentBytes -= s.size()
	}
}

func (c *Cache) evict(s *Script) {
	c.unlist(s)
	c.used[usedIndex(s.Digest)] = nil
	delete(c.byDigest, s.Digest)
	delete(c.bySource, s.source)
	c.sourceBytes -= len(s.source)
	c.codeBytes -= s.proto.Size()
	c.Evicted++
}
