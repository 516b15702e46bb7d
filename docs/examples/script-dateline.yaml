# A script with VCs and a header state. It is safe.
topology: torus:5x5
routing: dateline.star
expect: safe
