"""What `extract` does: gets one page, reads it, and says where each value came from."""
