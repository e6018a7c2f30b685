"""What every layer shares: result types, errors, checks, atomic files, progress and workers."""
