"""What to simulate: settings, species, validation and the shot file."""
