package command

import (
	"redkite.dev/redkite/server/acl"
)

// Request returns a request as ACL rules see it.
func (s *Spec) Request(args [][]byte) *acl.Request {
	return s.fillRequest(new(acl.Request), args, new([]KeyArg))
}

// fillRequest is Request into memory that the caller reuses.
func (s *Spec) fillRequest(request *acl.Request, args [][]byte, scratch *[]KeyArg) *acl.Request {
	*request = acl.Request{Command: s.ID, Args: args, Keys: request.Keys[:0], Patterns: s.ChannelPatterns}
	*scratch = s.KeyArgs(args, (*scratch)[:0])
	for _, k := range *scratch {
		request.Keys = append(request.Keys, acl.Key{Name: args[k.Index], Access: k.Flags.access()})
	}
	if r := s.Channels; r.Step > 0 {
		request.Channels = args[r.First : r.last(len(args))+1]
	}
	return request
}

// authorize logs and returns what the client's user may not do in a request, or nil.
func (b *batch) authorize(spec *Spec, args [][]byte, origin Origin) *acl.Denial {
	s := b.session
	if s.Role == Primary || s.User.Free(spec.ID) {
		return nil
	}
	denial := s.User.Check(spec.fillRequest(&b.aclRequest, args, &b.keyArgs))
	if denial != nil {
		context := [...]acl.Context{acl.TopLevel, acl.InTransaction, acl.InScript}[origin]
		if origin == FromClient && s.transaction != nil {
			context = acl.InTransaction
		}
		s.logDenial(denial, context, s.Describe())
	}
	return denial
}

func (s *Session) logDenial(denial *acl.Denial, context acl.Context, client string) {
	s.engine.ACLLog.Add(*denial, context, client, s.engine.Config.Current().ACLLogMaxLen)
}
