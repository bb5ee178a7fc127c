"""What a mail says in its own words, for where the frame has no fact to go by."""
