"""How a table's rows hang together: as copies, as rows of one entity, or in an order of time."""
