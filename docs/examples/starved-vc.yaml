# A high VC starved by a fixed-priority arbiter. Two flows reach router n on VCs 0 and 1
# of one link, and both want the link to z. The arbiter always serves the lower VC, which
# is never empty. Round-robin serves them in turn.
#
#   cdg sim starved-vc.yaml
#   cdg sim starved-vc.yaml --priority round-robin
routing: starved-vc.paths
priority: port
load: 1
expect: safe # check does not cover starvation
