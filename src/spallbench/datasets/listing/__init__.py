"""Which of a user's files are recordings, and what is known of each."""
