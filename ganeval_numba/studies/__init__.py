"""Human studies: their design, their page, their answers and their scores."""
