"""What the processes say to each other. It is data, never a student's pickle."""
