"""The part of a fit that needs no label, and so is kept between refits."""
