"""What the pages share: one frame and style sheet, safe rendering, and the marks in bulk."""
