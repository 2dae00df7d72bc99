"""The speed of a step, a rollback and a federation, beside an earlier release."""
