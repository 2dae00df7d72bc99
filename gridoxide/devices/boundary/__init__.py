"""Where the grid ends: ports, stiff partners, and the other parts of a split grid."""
