"""A typed view for each page. A template only lays its view out."""
