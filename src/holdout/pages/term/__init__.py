"""The whole term: every student in every lab that was given."""
