"""Other recognisers, on the same manifests."""
