# A high VC starved by a fixed-priority arbiter. Two flows reach router n on VCs 0 and 1
# of one link, and both want the link to z. The arbiter always serves the lower VC, whose
# next packet arrives just as that link's buffer has emptied. Round-robin serves them in turn.
#
#   cdg check starved-vc.yaml
#   cdg sim starved-vc.yaml
#   cdg fix starved-vc.yaml
routing: starved-vc.paths
reuse: empty
priority: port
load: 1
expect: {starvation: unsafe}
