"""Price events: what counts as one, and how it joins the outbox in the same transaction."""
