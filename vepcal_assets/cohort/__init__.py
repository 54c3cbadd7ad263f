"""From raw records to one labelled row per missense variant."""
