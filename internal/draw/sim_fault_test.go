package draw

import (
	"slices"
	"testing"

	"github.com/cdg/cdg/livelock"
	"github.com/cdg/cdg/routing"
)

func TestWaitForCycleLeavesOutBystanders(t *testing.T) {
	type list = []routing.Channel
	cycle := waitForCycle([]livelock.Packet{
		{Number: 0, Holds: list{9}, Waits: list{1}},
		{Number: 1, Holds: list{1}, Waits: list{7, 2}},
		{Number: 2, Holds: list{2, 3}}, // queued behind 3
		{Number: 3, Holds: list{3}, Waits: list{1}},
		{Number: 4, Holds: list{7}, Waits: list{8}},
		{Number: 5, Holds: list{8}, Waits: list{9}},
	})
	var numbers []int64
	for _, p := range cycle {
		numbers = append(numbers, p.Number)
	}
	if !slices.Equal(numbers, []int64{1, 2, 3}) || !slices.Equal(cycle[0].Waits, list{2}) {
		t.Errorf("the cycle is %+v", cycle)
	}
}
