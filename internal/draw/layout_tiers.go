package draw

import (
	"cmp"
	"slices"

	"github.com/cdg/cdg/internal/draw/scene"
	"github.com/cdg/cdg/routing"
)

// levels gives the tier of each router, or nil. A network that names none, as a subnet does not, has
// tiers if few links join routers at the same distance from the hosts.
func (p *Plan) levels() []int {
	net, level := p.net, make([]int, len(p.routers))
	if net.Tier(0) >= 0 {
		for i, v := range p.routers {
			level[i] = net.Tier(v)
		}
		return level
	}
	height := slices.Repeat([]int{-1}, net.Nodes())
	var queue []routing.Node
	for v := range routing.Node(net.Nodes()) {
		if hasHost(net, v) {
			height[v], queue = 0, append(queue, v)
		}
	}
	if len(queue) == 0 || len(queue) == net.Nodes() {
		return nil
	}
	flat := 0
	for ; len(queue) > 0; queue = queue[1:] {
		for _, l := range net.Wired(queue[0]) {
			if to := net.To(l); height[to] < 0 {
				height[to], queue = height[queue[0]]+1, append(queue, to)
			} else if height[to] == height[queue[0]] && to != queue[0] {
				flat++
			}
		}
	}
	if 5*flat > net.Links() {
		return nil
	}
	for i, v := range p.routers {
		level[i] = max(0, height[v])
	}
	return level
}

// hasHost passes over managers, which a subnet has on every switch once the paths of switches count.
func hasHost(net *routing.Network, v routing.Node) bool {
	return slices.ContainsFunc(net.EndpointsAt(v), func(e routing.Endpoint) bool { return !net.Manages(e) })
}

// pods gives each router a key that sorts those of one subtree together: the first
// router of its component among the tiers up to each level, from the top down.
func (p *Plan) pods(level []int) [][]int {
	keys := make([][]int, len(level))
	for top := slices.Max(level); top >= 0; top-- {
		seen := make([]bool, len(level))
		var visit func(i, first int)
		visit = func(i, first int) {
			if !seen[i] && level[i] <= top {
				seen[i], keys[i] = true, append(keys[i], first)
				for _, j := range p.joined[i] {
					visit(j, first)
				}
			}
		}
		for i := range level {
			if level[i] == 0 {
				visit(i, i)
			}
		}
	}
	return keys
}

// tiers puts the leaves at the bottom, and spreads the links of a router along its upper and lower sides.
func (p *Plan) tiers() bool {
	level := p.levels()
	if level == nil {
		return false
	}
	// toward lists the neighbours of a that are in the given tier.
	toward := func(a, tier int) []int {
		return slices.DeleteFunc(slices.Clone(p.joined[a]), func(b int) bool { return level[b] != tier })
	}
	rows, widest, ports := make([][]int, slices.Max(level)+1), 0, 1
	for i, tier := range level {
		rows[tier] = append(rows[tier], i)
		widest, ports = max(widest, len(rows[tier])), max(ports, len(toward(i, tier-1)), len(toward(i, tier+1)))
	}
	forPorts := min(float64(ports)*(1.3*p.bundle+4), 150, 1000/float64(widest))
	p.Round, p.Size = false, pt(max(p.Size.X, p.bundle+12, forPorts), 26)
	width, keys := float64(widest)*max(p.Size.X+24, p.bundle+p.room), p.pods(level)
	for tier, row := range rows {
		below := make([]float64, len(level))
		for _, a := range row {
			children := toward(a, tier-1)
			for _, b := range children {
				below[a] += p.At[b].X / float64(len(children))
			}
		}
		slices.SortStableFunc(row, func(a, b int) int {
			return cmp.Or(slices.Compare(keys[a], keys[b]), cmp.Compare(int(below[a]+0.25), int(below[b]+0.25)))
		})
		for k, i := range row {
			p.At[i] = pt(width*(float64(k)+0.5)/float64(len(row)), -float64(tier)*max(120, width/4.5))
		}
	}
	port := func(a, b int) scene.Point {
		peers := toward(a, level[b])
		slices.SortFunc(peers, func(i, j int) int { return cmp.Compare(p.At[i].X, p.At[j].X) })
		share := (float64(slices.Index(peers, b))+0.5)/float64(len(peers)) - 0.5
		return p.At[a].Add(pt(share*(p.Size.X-8), float64(level[a]-level[b])*p.Size.Y/2))
	}
	p.way = func(a, b int) Way {
		if rise := level[a] - level[b]; rise != 1 && rise != -1 {
			return p.clear(a, b)
		}
		return Way{Curve: scene.Line(port(a, b), port(b, a)), Level: true}
	}
	return true
}
