"""Plumbing that every package shares: errors, limits, progress, and safe output."""
