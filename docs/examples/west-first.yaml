# A turn model: minimal adaptive routing with no turn into the west. It is safe.
topology: mesh:4x4
routing: minimal
forbid: [NW, SW]
expect: safe
