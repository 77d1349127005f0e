"""The download handler, on libcurl."""
