# Keeps to the input that it served last, for as long as that asks.
# That saves switching, and lets one busy input shut out all others.
def grant(c, state):
    again = [r for r in c.requests if r.lane == state.get("last")]
    winner = (again or c.requests)[0]
    state["last"] = winner.lane
    return winner
