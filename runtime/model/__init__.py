"""The frozen Model, its exact arithmetic and its file."""
