# West-first on a mesh: all hops west, and then any shortest way.
def route(p):
    if p.arrived:
        return DELIVER
    if p.dest.x < p.x:
        return W
    return [step(dim, p.toward(dim)) for dim in (0, 1) if p.toward(dim) != 0]
