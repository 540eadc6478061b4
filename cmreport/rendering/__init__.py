"""Results become pages. Nothing here computes a figure; it chooses, words and draws them."""
