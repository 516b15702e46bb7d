package verify_test

import (
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/verify"
	"github.com/cdg/cdg/routing/design"
)

// The checker confirms a proof, and rejects it once it is spoilt.
func ExampleCheck() {
	ctx := context.Background()
	d, err := design.Load(ctx, "mesh:3x3", design.Settings{Routing: "xy"})
	if err != nil {
		log.Fatal(err)
	}
	result, err := analyze.Check(ctx, d, analyze.Options{})
	if err != nil {
		log.Fatal(err)
	}
	evidence := result.Evidence()
	fmt.Println(evidence.Deadlock.Verdict, "holds:", verify.Check(ctx, d, evidence) == nil)
	slices.Reverse(evidence.Deadlock.Order)
	fmt.Println("reversed, it holds:", verify.Check(ctx, d, evidence) == nil)
	// Output:
	// safe holds: true
	// reversed, it holds: false
}
