"""Where the grid ends: ports, stiff partners, a playback, and the other parts of a split grid."""
