package experiment

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/livelock"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/multistage"
	"github.com/cdg/cdg/routing/traffic"
)

// flows reads the pattern, and names it. It is nil for uniform traffic.
func (p *Plan) flows(ctx context.Context, d *routing.Design, self bool) ([]livelock.Flow, error) {
	t := p.file.Sim.Pattern
	if !t.IsPath && t.Flows == nil {
		p.Pattern = cmp.Or(t.Value, "uniform")
		flows, err := builtIn(p.Pattern, d.Network)
		given := p.file.Traffic
		if flows == nil && d.Traffic.To != nil && (given.Value != "" || given.Flows != nil) {
			p.Pattern = "random packets of the traffic (" + d.Traffic.Name + ")"
		}
		return flows, err
	}
	demands := traffic.NewDemands(d, self)
	p.Pattern = "the listed flows"
	for _, f := range t.Flows {
		for _, dest := range f.To {
			if err := demands.Add(f.From, dest, f.Class, f.Deadline, f.Count); err != nil {
				return nil, p.file.At(f.Line, err)
			}
		}
	}
	if t.IsPath {
		p.Pattern, p.Sources = "the flows of "+t.Value, []string{t.Value}
		text, err := files.ReadFile(t.Value, traffic.MaxBytes)
		if err == nil {
			err = demands.Read(ctx, t.Value, text)
		}
		if err != nil {
			return nil, err
		}
	}
	if demands.Unused != nil {
		p.Notes = append(p.Notes, fmt.Sprintf("not read from %s: %s; a flow has a class, a deadline and a count",
			t.Value, text.Join(demands.Unused, "and")))
	}
	flows := make([]livelock.Flow, len(demands.List))
	for i, demand := range demands.List {
		flows[i] = livelock.Flow(demand)
	}
	return flows, nil
}

// UnreadFields has a note for each field that the flows give, and that the policy of no run reads.
func UnreadFields(runs []Run) (notes []string) {
	for _, field := range []struct {
		policy routing.Priority
		given  func(livelock.Flow) bool
	}{
		{routing.ByClass, func(f livelock.Flow) bool { return f.Class != 0 && runs[0].Config.ClassFlits == nil }},
		{routing.Deadline, func(f livelock.Flow) bool { return f.Deadline != 0 }},
	} {
		reads := func(r Run) bool { return r.Design.Flow.Priority == field.policy }
		if slices.ContainsFunc(runs[0].Config.Flows, field.given) && !slices.ContainsFunc(runs, reads) {
			notes = append(notes, fmt.Sprintf("the %v of a flow has no effect without --priority %[1]v", field.policy))
		}
	}
	return notes
}

// builtIn has a flow from each endpoint to the first address of its partner.
func builtIn(spec string, net *routing.Network) ([]livelock.Flow, error) {
	sources, to, err := partners(spec, net)
	if err != nil {
		return nil, fmt.Errorf("%s", strings.Replace(err.Error(), "traffic", "pattern", 1))
	}
	var flows []livelock.Flow
	for i, partner := range to {
		source := sources[i]
		first, end := net.AddressesOf(partner)
		if first == end {
			return nil, fmt.Errorf("pattern %s sends to %s, which has no address", spec, net.EndpointName(partner))
		}
		if !net.FailedRouter(net.Router(source)) && !net.FailedRouter(net.Router(partner)) {
			flows = append(flows, livelock.Flow{Source: source, Dest: first})
		}
	}
	if flows == nil && len(to) > 0 {
		return nil, fmt.Errorf("every flow of pattern %s has an endpoint on a failed router", spec)
	}
	return flows, nil
}

// partners pairs each endpoint, or each input of a multistage network, with the one that it sends to.
func partners(spec string, net *routing.Network) (sources, to []routing.Endpoint, err error) {
	if f := multistage.Derive(net); f != nil {
		to, err = traffic.Across(spec, f)
		for i, output := range to {
			sources, to[i] = append(sources, f.Inputs[i].Endpoint), f.Outputs[output].Endpoint
		}
		return sources, to, err
	}
	to, err = traffic.Map(spec, net)
	for e := range to {
		sources = append(sources, routing.Endpoint(e))
	}
	return sources, to, err
}
