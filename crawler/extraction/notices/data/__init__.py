"""The phrases and addresses of notices. A package, so that wheels and eggs include them."""
