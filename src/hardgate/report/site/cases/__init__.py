"""How the site shows one case, and a list of them."""
