package design_test

import (
	"context"
	"fmt"
	"log"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/routing/algorithm"
	"github.com/cdg/cdg/routing/design"
	"github.com/cdg/cdg/routing/topology"
)

// On a switch fabric only the inputs send: 8 of them, to 8 outputs each.
func ExampleNew() {
	ctx := context.Background()
	net, err := topology.New("omega:8")
	if err != nil {
		log.Fatal(err)
	}
	tags, net, err := algorithm.New(ctx, "destination-tag", net, 0)
	if err != nil {
		log.Fatal(err)
	}
	result, err := analyze.Check(ctx, design.New(net, tags), analyze.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict, "for", result.Delivery.Pairs, "pairs")
	// Output: safe for 64 pairs
}
