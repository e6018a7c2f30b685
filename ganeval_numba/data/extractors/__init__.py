"""Networks and functions that turn images or texts into features."""
