"""Statistics over many figures: joint ellipses, Vitruvian contours and pose clusters."""
