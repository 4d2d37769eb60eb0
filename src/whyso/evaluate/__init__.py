"""Certain rules over columns: three-valued logic, arithmetic and overrides."""
