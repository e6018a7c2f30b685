"""The self-contained HTML page of a scorecard or a comparison."""
