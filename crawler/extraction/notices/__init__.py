"""Pages that answer 200 with a notice in place of their content."""
