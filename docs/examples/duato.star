# Duato's routing on a mesh: any shortest hop on the upper VCs, and dimension order on VC 0.
vcs = 2

def route(p):
    ways = [step(dim, p.toward(dim)) for dim in range(net.dims) if p.toward(dim) != 0]
    if not ways:
        return DELIVER
    return [hop(ways[0], vc = 0)] + [hop(way, vc = range(1, p.vcs)) for way in ways]
