"""What a new observation of a page means, given the stored one. Nothing here runs SQL."""
