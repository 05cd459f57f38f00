package admin

import (
	"context"
	"encoding/json"
)

// Mux holds the Ops that a process answers. All are added before it listens.
type Mux struct {
	handlers map[string]func(context.Context, []byte) ([]byte, error)
}

// Handle has a Mux answer the Op. The handler runs with no lock held, and its context ends if the caller goes.
func (op Op[Request, Answer]) Handle(mux *Mux, handler func(context.Context, Request) (Answer, error)) {
	if mux.handlers == nil {
		mux.handlers = map[string]func(context.Context, []byte) ([]byte, error){}
	}
	mux.handlers[op.Name] = func(ctx context.Context, encoded []byte) ([]byte, error) {
		var request Request
		if err := json.Unmarshal(encoded, &request); err != nil {
			return nil, Refused.Errorf("the request for %s is malformed: %v", op.Name, err)
		}
		answer, err := handler(ctx, request)
		if err != nil {
			return nil, err
		}
		return json.Marshal(answer)
	}
}

// Serve answers one call.
func (m *Mux) Serve(ctx context.Context, op string, request []byte) ([]byte, error) {
	handler := m.handlers[op]
	if handler == nil {
		return nil, Unsupported.Errorf("this server has no operation %.40q", op)
	}
	return handler(ctx, request)
}
