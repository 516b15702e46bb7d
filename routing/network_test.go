package routing_test

import (
	"strings"
	"testing"

	"github.com/cdg/cdg/routing"
)

func TestNewNetworkNamesTheFault(t *testing.T) {
	ab := []string{"a", "b"}
	for want, w := range map[string]routing.Wiring{
		"joins routers 0 and 2": {Nodes: ab, Wires: []routing.Wire{{To: 2}}},
		"has 257 VCs":           {Nodes: ab, Wires: []routing.Wire{{To: 1, VCs: 257}}},
		"is at router 2":        {Nodes: ab, Hosts: []routing.Host{{Name: "h", At: 2}}},
		"one router is named":   {Nodes: []string{"a", "a"}},
		"one link is named":     {Nodes: ab, Wires: []routing.Wire{{To: 1, Name: "x"}, {From: 1, Name: "x"}}},
		"one address is named":  {Nodes: ab, Hosts: []routing.Host{{Name: "h"}, {Name: "i", Addresses: []string{"h"}}}},
		"router 1 has no name":  {Nodes: []string{"a", ""}},
	} {
		if _, err := routing.NewNetwork(w); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestChannelNames(t *testing.T) {
	net, err := routing.NewNetwork(routing.Wiring{
		Nodes: []string{"a", "b"},
		Wires: []routing.Wire{{To: 1}, {To: 1}, {From: 1, VCs: 2}, {Name: "queue"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	for c, want := range []string{"a:0->b", "a:1->b", "b->a/0", "b->a/1", "queue"} {
		if got := net.ChannelName(routing.Channel(c)); got != want {
			t.Errorf("channel %d is %q, want %q", c, got, want)
		}
	}
}
