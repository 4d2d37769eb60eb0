"""What a knowledge base says, whatever file it came from, and the checks on it."""
