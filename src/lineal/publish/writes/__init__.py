"""What each kind of write-back writes, how that is seen, and how it is taken back."""
