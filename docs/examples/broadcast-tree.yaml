# Under wormhole switching a broadcast holds one branch while it waits for
# another, so two long ones deadlock, though XY routing alone cannot.
topology: mesh:2x2
routing: xy
multicast: tree
expect: {deadlock: unsafe, livelock: safe, delivery: safe}
