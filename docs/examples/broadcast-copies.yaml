# A broadcast sent as separate unicasts is as safe as the routing.
topology: hypercube:3
routing: e-cube
multicast: copies
expect: safe
