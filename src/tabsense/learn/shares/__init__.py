"""What the labels say of the whole table: its classes' shares, and what a threshold would find."""
