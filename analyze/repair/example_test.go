package repair_test

import (
	"context"
	"fmt"
	"log"

	"github.com/cdg/cdg/analyze/repair"
	"github.com/cdg/cdg/routing/design"
)

// Requests and replies that share one VC can deadlock, even under XY routing.
func ExampleFind() {
	ctx := context.Background()
	d, err := design.Load(ctx, "../../docs/examples/request-reply.yaml", design.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	found, err := repair.Find(ctx, d, repair.Options{})
	if err != nil {
		log.Fatal(err)
	}
	best := found.Fixes[0]
	fmt.Println(found.Before.Verdict, "becomes", best.After.Verdict, "by", best.By, best.Networks)
	// Output: unsafe becomes safe by networks [[request] [reply]]
}
