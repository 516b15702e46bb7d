package livelock

import (
	"context"
	"errors"
	"slices"

	"github.com/cdg/cdg/routing"
)

const defaultShare = 0.1 // of multicasts in uniform traffic

// findMulticasts lists, for each source, the ways to start a multicast.
// A design offers those for few destinations, so picking a destination first would make them rare.
func (s *sim) findMulticasts(ctx context.Context) error {
	s.multicasts = map[routing.Endpoint][]routing.Position{}
	for i, m := range s.design.Messages {
		for e := routing.Endpoint(0); m.Copied && int(e) < s.net.Endpoints() && ctx.Err() == nil; e++ {
			if err := s.addMulticasts(i, e); err != nil {
				return err
			}
		}
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case len(s.multicasts) == 0 && s.MulticastShare != nil:
		return errors.New("multicast-share cannot apply: the design has no multicast that routers copy")
	case len(s.multicasts) == 0 || s.MulticastShare != nil:
	case s.Flows == nil && s.Trace == nil:
		s.MulticastShare = new(defaultShare)
	default:
		s.MulticastShare = new(0.0)
	}
	s.result.Config = s.Config
	return nil
}

func (s *sim) addMulticasts(message int, e routing.Endpoint) error {
	for dest := range s.net.Members(s.design.Messages[message].Traffic.From(s.net, e)) {
		starts, err := s.steps.Starts(e, dest)
		if err != nil {
			return err
		}
		for _, at := range starts {
			if int(at.Header.Message) == message && s.design.Sends(e, dest) {
				s.multicasts[e] = append(s.multicasts[e], at)
			}
		}
	}
	return nil
}

// drawMulticast turns the next packet of e into one of its multicasts, as often as the share says.
func (s *sim) drawMulticast(e routing.Endpoint) {
	src, all := &s.sources[e], s.multicasts[e]
	if len(all) > 0 && src.random.Float64() < *s.MulticastShare {
		src.start = &all[src.random.IntN(len(all))]
		src.next.Dest = src.start.Dest
	}
}

// unicasts drops the starts of multicasts, unless there are no others.
func (s *sim) unicasts(starts []routing.Position) []routing.Position {
	copied := func(at routing.Position) bool {
		return len(s.multicasts) > 0 && s.design.Messages[at.Header.Message].Copied
	}
	if rest := slices.DeleteFunc(slices.Clone(starts), copied); len(rest) > 0 {
		return rest
	}
	return starts
}
