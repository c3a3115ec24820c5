"""The stages of the auxiliary-task study, and what they share."""
