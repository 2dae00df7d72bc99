"""Times gridoxide beside its peers and the clock. docs/reference/performance.md says how."""
