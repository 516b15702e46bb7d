# Valiant on a mesh: to any other router on VC 0, and on to the destination on VC 1.
# The state is 1 + the index of that router, and 0 from there on.
vcs = 2

def start(p):
    return [1 + via.index for via in net.nodes if via != p.at]

def next_router(at, goal):
    coords = list(at.coords)
    for dim in range(net.dims):
        if goal.coords[dim] != coords[dim]:
            coords[dim] += 1 if goal.coords[dim] > coords[dim] else -1
            return net.node(*coords)

def route(p):
    if p.state == 0:
        return DELIVER if p.arrived else hop(next_router(p.at, p.dest), vc = 1)
    via = net.nodes[p.state - 1]
    to = next_router(p.at, via)
    return hop(to, vc = 0, state = 0 if to == via else p.state)
