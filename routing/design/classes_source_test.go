package design_test

import (
	"testing"

	"github.com/cdg/cdg/cdg"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

// FlooNoC's routers ask for the source at the first hop of a message, also of one that leaves an outbox.
func TestRepliesAreNotFollowedSourceBySource(t *testing.T) {
	d, err := design.Load(t.Context(), "../../docs/examples/floonoc/ring.yml", design.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	g, err := cdg.Explore(t.Context(), d)
	if err != nil {
		t.Fatal(err)
	}
	for _, h := range g.Holds {
		if h.Source != routing.NoEndpoint {
			t.Fatalf("channel %s is held source by source", g.Net.ChannelName(h.Channel))
		}
	}
}
