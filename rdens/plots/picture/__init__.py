"""The parts of a picture, on matplotlib axes."""
