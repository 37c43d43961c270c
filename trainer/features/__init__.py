"""From accelerations to the features that the node computes."""
