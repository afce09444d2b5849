"""Each public function here takes a `Bench` and gives a `Table`."""
