"""Windows of samples to features."""
