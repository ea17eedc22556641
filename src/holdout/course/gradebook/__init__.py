"""The facts about each mark, in nbgrader's tables and in Holdout's."""
