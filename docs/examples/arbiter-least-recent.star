# Serves the input that it served longest ago, as a matrix arbiter does.
def grant(c, state):
    winner = min(c.requests, key = lambda r: state.get(r.lane, -1))
    state[winner.lane] = c.cycle
    return winner
