# Two long broadcasts along binomial trees deadlock under wormhole switching.
topology: hypercube:3
routing: e-cube
multicast: tree
expect: {deadlock: unsafe, livelock: safe, delivery: safe}
