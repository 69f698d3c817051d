"""What a plan costs: its quantities, AWS's prices for them, and the two together."""
