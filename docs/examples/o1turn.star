# O1TURN on a mesh: the source picks XY on VC 0 or YX on VC 1.
vcs = 2
orders = [range(net.dims), reversed(range(net.dims))]

def start(p):
    return [0, 1]

def route(p):
    for dim in orders[p.state]:
        if p.toward(dim) != 0:
            return hop(step(dim, p.toward(dim)), vc = p.state)
    return DELIVER
