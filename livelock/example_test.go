package livelock_test

import (
	"context"
	"fmt"
	"log"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/livelock"
	"github.com/cdg/cdg/routing/design"
)

// The simulator confirms a deadlock that the analysis has found.
func ExampleReplay() {
	ctx := context.Background()
	d, err := design.Load(ctx, "uniring:4", design.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	result, err := analyze.Check(ctx, d, analyze.Options{})
	if err != nil {
		log.Fatal(err)
	}
	run, err := livelock.Replay(ctx, d, result.Deadlock.Witness, livelock.Config{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.Outcome)
	// Output: deadlock
}
