"""What a report draws: the numbers of each figure, and its files."""
