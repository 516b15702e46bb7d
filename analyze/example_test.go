package analyze_test

import (
	"context"
	"fmt"
	"log"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
	"github.com/cdg/cdg/routing/topology"
)

func Example() {
	ctx := context.Background()
	d, err := design.Load(ctx, "torus:4x4", design.Settings{Routing: "dateline"})
	if err != nil {
		log.Fatal(err)
	}
	result, err := analyze.Check(ctx, d, analyze.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict, "-", result.Deadlock.Reason)
	// Output: safe - no cycle of dependencies
}

// A routing of one's own: XY from the even columns, and YX from the odd ones.
func Example_ownRouting() {
	net, err := topology.New("mesh:4x4")
	if err != nil {
		log.Fatal(err)
	}
	mixed := routing.Routing{
		// The header state says which dimension comes first.
		Start: func(p *routing.Packet) { p.Begin(net.Coord(p.At(), 0) % 2) },
		Route: func(p *routing.Packet) {
			for _, dim := range []int{p.State(), 1 - p.State()} {
				if sign := p.Toward(dim); sign != 0 {
					p.Go(net.Step(p.At(), dim, sign), routing.AnyVC)
					return
				}
			}
			p.Deliver()
		},
	}
	result, err := analyze.Check(context.Background(), &routing.Design{Network: net, Routing: mixed}, analyze.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict)
	for _, p := range result.Deadlock.Witness.Packets {
		fmt.Println(net.EndpointName(p.Source), "to", net.AddressName(p.Dest), "waits for", net.ChannelName(p.Waits[0]))
	}
	// Output:
	// unsafe
	// (0,0) to (3,1) waits for (3,0)->(3,1)
	// (3,0) to (1,1) waits for (2,1)->(1,1)
	// (2,1) to (1,0) waits for (1,1)->(1,0)
	// (1,1) to (2,0) waits for (1,0)->(2,0)
}
