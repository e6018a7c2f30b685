"""The notebooks' experiments."""
