# The paths of triangle.paths, each of which holds the link that the next one needs.
routing: triangle.paths
expect: {deadlock: unsafe}
