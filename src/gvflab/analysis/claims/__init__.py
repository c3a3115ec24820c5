"""What the two papers claim, and the verdicts that the results give."""
