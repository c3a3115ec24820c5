"""The stages that make tables and figures."""
