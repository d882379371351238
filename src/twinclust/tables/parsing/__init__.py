"""What cells mean: numbers, dates, bands and ratings, and from those each column's kind."""
