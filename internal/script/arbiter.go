package script

import (
	"context"
	"fmt"
	"math"

	"go.starlark.net/starlark"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
)

// stepsBetweenWeighings bounds what the states of a run can grow by before they are measured again.
const stepsBetweenWeighings = 4 * maxItems

// NewArbiter makes an arbiter of a script that defines grant(c, state). Once ctx ends, so does any long call of it.
func NewArbiter(ctx context.Context, file string, content []byte, net *routing.Network) (*routing.Arbiter, error) {
	s := &program{file: file, world: newWorld(ctx, net), stopped: ctx.Err}
	globals, _, err := s.execute(files.ComposedBytes(content))
	if err != nil {
		return nil, err
	}
	grant, defined := globals["grant"].(*starlark.Function)
	if !defined {
		return nil, files.Errorf(file, 0,
			"the script defines no grant; add \"def grant(c, state):\", which returns one of c.requests")
	}
	if grant.NumParams() != 2 {
		return nil, files.Errorf(file, int(grant.Position().Line),
			"grant must take the contest and the arbiter's state; write \"def grant(c, state):\"")
	}
	return &routing.Arbiter{Name: file, Start: func(net *routing.Network) func(*routing.Contest) (int, error) {
		run := &arbiters{call: s.newCall(), grant: grant, net: net, states: map[arbiterID]*starlark.Dict{}}
		return run.decide
	}}, nil
}

type arbiterID struct {
	stage  routing.Stage
	number int
}

// arbiters is all those of one run. Each has a dict of its own, which lasts from call to call.
type arbiters struct {
	*call
	grant     *starlark.Function
	net       *routing.Network
	states    map[arbiterID]*starlark.Dict
	unweighed uint64 // steps
}

func (a *arbiters) decide(c *routing.Contest) (int, error) {
	id := arbiterID{c.Stage, c.Arbiter}
	if a.states[id] == nil {
		a.states[id] = new(starlark.Dict)
	}
	requests := slice.Map(c.Requests, func(r routing.Request) starlark.Value { return &request{net: a.net, Request: r} })
	asked := &contest{stage: c.Stage, router: a.world.router(c.At), cycle: c.Cycle, requests: requests}
	a.reset(nil, maxCallSteps)
	a.heapLimit = math.MaxInt64 // the steps bound the memory of a call, and weigh that of the states
	result, err := starlark.Call(&a.thread, a.grant, starlark.Tuple{asked, a.states[id]}, nil)
	if err == nil {
		err = a.weigh()
	}
	if err == nil {
		for k, r := range requests {
			if chosen, is := result.(*request); is && chosen == r {
				return k, nil
			}
		}
		err = fmt.Errorf("grant returned %s; return one of c.requests", brief(result))
	}
	where := fmt.Sprintf("at the %s arbiter of %s, in cycle %d: ", c.Stage, a.net.NodeName(c.At), c.Cycle)
	return 0, a.place(err, max(a.line, int(a.grant.Position().Line)), where)
}

// weigh stops states that grow without end.
func (a *arbiters) weigh() error {
	if a.unweighed += a.thread.Steps; a.unweighed < stepsBetweenWeighings {
		return nil
	}
	a.unweighed = 0
	const eachArbiter = 64
	size, limit := 0, maxItems+eachArbiter*len(a.states)
	for _, state := range a.states {
		own := textSize(state, 0)
		if size += own; own > maxItems || size > limit {
			return fmt.Errorf("the arbiters' states pass the limit of %s items; keep counts, not a history",
				text.Number(maxItems))
		}
	}
	return nil
}

// contest is the argument c of grant.
type contest struct {
	immutable
	stage    routing.Stage
	router   starlark.Value
	cycle    int64
	requests starlark.Tuple
}

func (*contest) String() string      { return "contest" }
func (*contest) Type() string        { return "contest" }
func (*contest) AttrNames() []string { return []string{"cycle", "requests", "router", "stage"} }

func (c *contest) Attr(name string) (starlark.Value, error) {
	switch name {
	case "cycle":
		return starlark.MakeInt64(c.cycle), nil
	case "requests":
		return c.requests, nil
	case "router":
		return c.router, nil
	case "stage":
		return starlark.String(c.stage), nil
	}
	return nil, noAttr(c, name)
}

// request is one of c.requests.
type request struct {
	immutable
	routing.Request
	net *routing.Network
}

func (*request) String() string { return "request" }
func (*request) Type() string   { return "request" }

func (*request) AttrNames() []string {
	return []string{"age", "dest", "head", "input", "lane", "output", "rank", "source", "vc"}
}

func (r *request) Attr(name string) (starlark.Value, error) {
	switch name {
	case "age":
		return starlark.MakeInt64(r.Age), nil
	case "dest":
		return starlark.String(r.net.AddressName(r.Dest)), nil
	case "head":
		return starlark.Bool(r.Head), nil
	case "input":
		return r.linkName(r.In), nil
	case "lane":
		return starlark.MakeInt(r.Lane), nil
	case "output":
		return r.linkName(r.Out), nil
	case "rank":
		return starlark.MakeInt(r.Class), nil
	case "source":
		return starlark.String(r.net.EndpointName(r.Source)), nil
	case "vc":
		return starlark.MakeInt(r.VC), nil
	}
	return nil, noAttr(r, name)
}

// linkName is None for the link of a host.
func (r *request) linkName(c routing.Channel) starlark.Value {
	if c == routing.NoChannel {
		return starlark.None
	}
	l, _ := r.net.LinkOf(c)
	return starlark.String(r.net.LinkName(l))
}
