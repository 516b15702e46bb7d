# Dimension order on a ring or torus, on VC 1 from the wrap link on.
# The state is 1 + the dimension whose wrap link the packet has crossed, or 0.
vcs = 2

def route(p):
    for dim, side in enumerate(net.sides):
        ahead = (p.dest.coords[dim] - p.coords[dim]) % side
        if ahead == 0:
            continue
        sign, edge = (1, side - 1) if ahead <= side // 2 else (-1, 0)
        if p.state == dim + 1 or p.coords[dim] == edge:
            return hop(step(dim, sign), vc = 1, state = dim + 1)
        return hop(step(dim, sign), vc = 0, state = 0)
    return DELIVER
