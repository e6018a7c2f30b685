"""The report's data, laws with known answers, planted faults and demonstration data."""
