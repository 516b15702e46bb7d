# A design with a full gate: it must be safe, keep within two VCs and four hops, and get
# through a seeded run with no livelock or starvation.
topology: torus:4x4
routing: dateline
expect: safe
limits: {vcs: 2, hops: 4}
simulate: {load: 0.2, cycles: 1000, seed: 7}
