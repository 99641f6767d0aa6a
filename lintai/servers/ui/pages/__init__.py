"""What each page reads, and what its forms do. Its template has the same name."""
