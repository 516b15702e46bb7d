# An arbiter written as a script. Three cores share the link to one memory, and the sticky
# arbiter starves two of them. The one that serves the least recent input does not.
#
#   cdg sim arbiter.yaml
#   cdg sim arbiter.yaml --arbiter arbiter-least-recent.star
topology: {links: [a -> x, b -> x, c -> x, x -> memory]}
routing: shortest
traffic: [a -> memory, b -> memory, c -> memory]
arbiter: arbiter-sticky.star
load: 1
cycles: 10000
expect: {starvation: undecided} # check cannot judge a script
