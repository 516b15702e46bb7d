# Up*/down* on any connected network of two-way links: the shortest paths that
# never go up after down. The state is 1 once the packet has gone down.

depth = net.distances(net.nodes[0])

def allowed(at, state):
    down = {to: int((depth[to], to) > (depth[at], at)) for to in at.neighbours}
    return [hop(to, state = down[to]) for to in down if down[to] >= state]

legal = net.shortest(allowed)

def route(p):
    return DELIVER if p.arrived else legal.hops(p)
