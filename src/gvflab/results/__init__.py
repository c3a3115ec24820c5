"""Reading what was built, whatever has happened to the code or the config since."""
