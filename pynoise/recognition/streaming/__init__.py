"""Live and long audio. A first pass finds where utterances end, and each then takes the ordinary way."""
