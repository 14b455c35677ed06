"""Steps many characters at once, as upright cylinders against a planet's blocks."""
