"""The two papers' experiments, repeated on the CWRU recordings."""
