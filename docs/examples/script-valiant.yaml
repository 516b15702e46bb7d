# A script whose packets may pass their destination. It is safe.
topology: mesh:3x3
routing: valiant.star
expect: safe
