package report

import (
	"slices"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/internal/draw"
	"github.com/cdg/cdg/internal/draw/scene"
	"github.com/cdg/cdg/routing"
)

// replay is a witness as the page's script steps through it.
type replay struct {
	Packets []replayed `json:"packets"`
	// Steps has, for each move, the spans that it changes; that of the packet that moved is first.
	Steps [][]span                   `json:"steps"`
	Names map[routing.Channel]string `json:"names"`
}

type replayed struct {
	Row    int               `json:"row"` // that of its group
	Colour string            `json:"colour"`
	Route  []routing.Channel `json:"route"`
	Waits  []routing.Channel `json:"waits"`
}

// span says that a packet lies in Route[Tail:Head].
type span struct {
	Packet int `json:"packet"`
	Tail   int `json:"tail"`
	Head   int `json:"head"`
}

// worm is a packet under way. flits[k] is how many lie in route[k].
type worm struct {
	route        []routing.Channel
	flits        []int
	unsent, tail int
}

// closeUp moves flits towards the head as far as the buffers allow, and says whether any moved.
func (w *worm) closeUp(filled map[routing.Channel]int, buffer int) bool {
	moved := false
	for k := len(w.route) - 1; k >= w.tail; k-- {
		behind := &w.unsent
		if k > 0 {
			behind = &w.flits[k-1]
		}
		n := min(*behind, buffer-filled[w.route[k]])
		if n <= 0 {
			continue
		}
		*behind, w.flits[k], moved = *behind-n, w.flits[k]+n, true
		filled[w.route[k]] += n
		if k > 0 {
			filled[w.route[k-1]] -= n
		}
	}
	for w.unsent == 0 && w.tail < len(w.route)-1 && w.flits[w.tail] == 0 {
		w.tail++
	}
	return moved
}

// newReplay works out where each packet lies after each move, by the rule of [routing.Schedule].
// It gives nil if a packet that forks has let go of a channel, as a span cannot show that.
func newReplay(d *routing.Design, s *routing.Schedule, flow routing.FlowControl) *replay {
	r := &replay{Names: map[routing.Channel]string{}}
	worms, spans := make([]worm, len(s.Packets)), make([]span, len(s.Packets))
	for i, p := range s.Packets {
		worms[i].unsent, spans[i].Packet = p.Flits, i
	}
	traced := analyze.TraceWitness(d, s)
	filled := map[routing.Channel]int{}
	for _, m := range s.Moves {
		w := &worms[m.Packet]
		w.route, w.flits = append(w.route, m.Channel), append(w.flits, 0)
		for moved := flow.Switching != routing.Circuit; moved; {
			moved = false
			for i := range worms {
				moved = !traced[i].Forks && worms[i].closeUp(filled, s.Buffer) || moved
			}
		}
		var step []span
		for k := range worms {
			i := (m.Packet + k) % len(worms)
			if now := (span{i, worms[i].tail, len(worms[i].route)}); now != spans[i] {
				spans[i], step = now, append(step, now)
			}
		}
		r.Steps = append(r.Steps, step)
	}
	rowOf := draw.GroupOf(draw.Groups(d.Network, traced, 0))
	for i, p := range s.Packets {
		if traced[i].Forks && len(p.Holds) < len(worms[i].route) {
			return nil
		}
		waits := append([]routing.Channel{}, p.Waits...)
		r.Packets = append(r.Packets, replayed{rowOf[i], scene.Colour(rowOf[i]), worms[i].route, waits})
		for _, c := range slices.Concat(worms[i].route, p.Waits) {
			r.Names[c] = d.Network.ChannelName(c)
		}
	}
	return r
}
