"""`compare`: the regression gate, and the document that tells its result."""
