"""What only a regression needs: its scale, its bounds and its prediction intervals."""
