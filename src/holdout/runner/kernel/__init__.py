"""The student's process. Nothing here sees a solution or a hidden test."""
