"""Work on all pairs of rows that many metrics share: tiles, neighbours and permutations."""
