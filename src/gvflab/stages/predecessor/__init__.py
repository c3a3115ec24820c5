"""The stages of the predecessor-features study, and what they share."""
