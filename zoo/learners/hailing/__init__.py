"""What the hailing Q-learners share."""
