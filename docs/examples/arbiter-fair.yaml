# The design of arbiter.yaml, with a script that starves no core.
#
#   cdg sim arbiter-fair.yaml
topology: {links: [a -> x, b -> x, c -> x, x -> memory]}
routing: shortest
traffic: [a -> memory, b -> memory, c -> memory]
arbiter: arbiter-least-recent.star
load: 1
cycles: 10000
expect: {starvation: undecided} # check cannot judge a script
