package stdlib

import "redkite.dev/redkite/server/lua"

func openCoroutine(s *lua.State) {
	s.NewLibrary("coroutine", lua.Library{
		"create": create, "resume": resume, "running": running,
		"status": status, "wrap": wrap, "yield": (*lua.State).Yield,
	})
}

func create(s *lua.State) int {
	if f := s.Arg(1).Function(); f == nil || f.IsNative() {
		s.ArgError(1, "Lua function expected")
	}
	return s.Return(s.NewCoroutine(s.Arg(1)).Value())
}

func checkCoroutine(s *lua.State) *lua.Coroutine {
	c := s.Arg(1).Coroutine()
	if c == nil {
		s.ArgError(1, "coroutine expected")
	}
	return c
}

func resume(s *lua.State) int {
	n, err := s.Resume(checkCoroutine(s), s.Top()-1)
	if err != nil {
		return s.Return2(lua.False, err.Value)
	}
	return succeeded(s, n)
}

func running(s *lua.State) int {
	if s.Running() == nil {
		return s.Return(lua.Nil)
	}
	return s.Return(s.Running().Value())
}

func status(s *lua.State) int { return s.Return(lua.String(checkCoroutine(s).Status().String())) }

func wrap(s *lua.State) int {
	create(s)
	return s.Return(s.NewNative(resumeWrapped, s.Pop()))
}

func resumeWrapped(s *lua.State) int {
	n, err := s.Resume(s.Upvalues()[0].Coroutine(), s.Top())
	if err != nil {
		if err.Value.IsText() {
			err.Value = prefixed(s, s.Where(1), err.Value)
		}
		s.Raise(err.Value)
	}
	return n
}
