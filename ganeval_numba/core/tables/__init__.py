"""From a DataFrame to samples. It lies here so that a metric called directly reads one too."""
