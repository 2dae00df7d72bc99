"""The state estimator as a federate: `gridoxide federate --estimator`."""
