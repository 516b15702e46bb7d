# Every hop on a shortest path, on any network.
def route(p):
    return DELIVER if p.arrived else p.closer
