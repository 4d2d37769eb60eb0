"""`validate`: how well a model predicts the known outcomes in a table."""
