package report

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/livelock"
	"github.com/cdg/cdg/livelock/experiment"
	"github.com/cdg/cdg/routing"
)

// traceEvent is an event of Chrome's Trace Event Format. Its times are in microseconds, each of which is a cycle here.
type traceEvent struct {
	Name     string    `json:"name"`
	Category string    `json:"cat,omitempty"`
	Phase    string    `json:"ph"`
	Start    int64     `json:"ts"`
	Duration *int64    `json:"dur,omitempty"`
	Process  int       `json:"pid"`
	Thread   int       `json:"tid"`
	Args     eventArgs `json:"args,omitzero"`
}

type eventArgs struct {
	Name    string `json:"name,omitempty"`
	Class   string `json:"class,omitempty"`
	Flits   int    `json:"flits,omitempty"`
	Arrived *bool  `json:"arrived,omitempty"`
}

// TimelineFile has the packets that a run followed, as Perfetto reads them. The slices of a
// thread must nest, so each packet is a thread of its own, in a process for its source.
func TimelineFile(path string, run experiment.Run) files.Output {
	return files.Output{Path: path, Write: func(w io.Writer) error {
		net, events := run.Design.Network, []traceEvent{}
		named := map[routing.Endpoint]bool{}
		for i, j := range run.Journeys {
			// To Perfetto 0 is the idle task, and a thread with the number of a process is its main one.
			place := traceEvent{Process: int(j.Source) + 1, Thread: net.Endpoints() + i + 1}
			if !named[j.Source] {
				named[j.Source] = true
				events = append(events, place.naming("process_name", "from "+net.EndpointName(j.Source)))
			}
			events = append(events, place.journey(net, j, run.Cycles)...)
		}
		return json.NewEncoder(w).Encode(struct {
			Events []traceEvent `json:"traceEvents"`
		}{events})
	}}
}

// naming is the metadata that names the process or the thread of e.
func (e traceEvent) naming(what, name string) traceEvent {
	e.Name, e.Phase, e.Args.Name = what, "M", name
	return e
}

// slice is a complete event on the thread of e.
func (e traceEvent) slice(category, name string, start, end int64) traceEvent {
	e.Category, e.Name, e.Phase, e.Start, e.Duration = category, name, "X", start, new(end-start)
	return e
}

// journey has a slice for the life of a packet, and within that one for each place where its head was.
func (e traceEvent) journey(net *routing.Network, j livelock.Journey, lastCycle int64) []traceEvent {
	end := j.Arrived
	if end < 0 {
		end = lastCycle
	}
	name := fmt.Sprintf("packet %d to %s", j.Number, net.AddressName(j.Dest))
	life := e.slice("packet", name, j.Created, end)
	life.Args = eventArgs{Class: j.Class, Flits: j.Flits, Arrived: new(j.Arrived >= 0)}
	events := []traceEvent{e.naming("thread_name", name), life}
	if j.Created < j.Injected {
		events = append(events, e.slice("queue", "queued at source", j.Created, j.Injected))
	}
	category, place, since := "injection", "injection", j.Injected
	for i, step := range j.Steps {
		if since < step.Cycle {
			events = append(events, e.slice(category, place, since, step.Cycle))
		}
		category, place, since = "channel", net.ChannelName(step.Channel), step.Cycle
		if i == livelock.MaxSteps-1 {
			place += ", and all after it"
		}
	}
	return append(events, e.slice(category, place, since, end))
}
