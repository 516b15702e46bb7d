package draw

import (
	"slices"
	"testing"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

func TestGroupsJoinOnlyWhatDiffersInVCs(t *testing.T) {
	d, err := design.Load(t.Context(), "ring:4", design.Settings{VCs: 8})
	if err != nil {
		t.Fatal(err)
	}
	net := d.Network
	packet := func(to string, next routing.Node, vc int) analyze.TracedPacket {
		holds := []routing.Channel{net.Channel(net.Between(0, next), vc)}
		return analyze.TracedPacket{Parts: []analyze.TracedPart{{Label: routing.Label{From: "0", To: to}, Holds: holds}}}
	}
	packets := []analyze.TracedPacket{
		packet("2", 1, 7), packet("2", 1, 0), packet("2", 3, 0), packet("1", 1, 3), packet("2", 1, 2), packet("2", 1, 1),
	}
	for apart, want := range map[int][]string{
		0: {"0->1/0-2,7", "0->3/0", "0->1/3"},
		2: {"0->1/7", "0->1/0-2", "0->3/0", "0->1/3"},
	} {
		var got []string
		for _, g := range Groups(net, packets, apart) {
			got = append(got, g.Parts[0].Holds[0].Name(net))
		}
		if !slices.Equal(got, want) {
			t.Errorf("with %d apart the groups hold %v, want %v", apart, got, want)
		}
	}
}
