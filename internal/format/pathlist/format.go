package pathlist

import (
	"cmp"
	"context"

	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/format"
)

// Format is the format of path lists.
func Format() format.Format {
	return format.Format{
		Name: "path list", Doc: "Whole routes, one a line.",
		Roles: format.Routing | format.Design, Exts: []string{".paths"}, WholeRoutes: true,
		Alone: func(string, []byte) bool { return true },
		Read:  read,
	}
}

// read gives a network that differs from the input's if the routes need other VCs.
func read(ctx context.Context, in *format.Input) (*format.Parts, error) {
	text, err := in.Text(MaxBytes)
	if err := cmp.Or(err, format.CheckVCs(in.VCs)); err != nil {
		return nil, err
	}
	l, p := parse(ctx, in.Name(), string(text), in.Network), new(format.Parts)
	switch {
	case l.Failed():
	case in.Network == nil:
		p.Network, err = l.imply(in.VCs)
	default:
		p.Network, err = format.WithVCs(in.Network, in.VCs, l.highestVC+1)
	}
	l.Check(0, err)
	if l.Failed() {
		return nil, l.Err()
	}
	r := bind(l, p.Network)
	to := func(e routing.Endpoint) routing.Destinations { return r.to[e] }
	p.Name, p.Traffic = in.Name(), routing.Traffic{Name: "the listed routes", To: to}
	p.Routing = routing.Routing{Name: routingName, Route: r.route, Start: r.start, Origin: r.origin}.
		WithSummary(r.summarize)
	return p, l.Err()
}
