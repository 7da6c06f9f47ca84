"""The proof that a generated library has no run-time error, by Frama-C's Eva."""
