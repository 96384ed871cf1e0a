"""Train and evaluate floorwatch models."""
