"""Cards and comparisons for the terminal, the browser and files."""
