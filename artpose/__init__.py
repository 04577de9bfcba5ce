"""How the human body is drawn: figures, poses and proportions in pictures."""
