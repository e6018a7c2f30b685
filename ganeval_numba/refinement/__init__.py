"""The report's method from end to end: fit a discriminator, resample, and measure the result."""
