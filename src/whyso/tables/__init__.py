"""Cases and tables, parsed by declared type into columns."""
