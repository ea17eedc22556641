"""What people read: feedback, the class page, review, similar work and the leaderboard."""
