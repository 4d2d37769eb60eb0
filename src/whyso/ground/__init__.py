"""From rules with variables to one ground graph whose inputs are still open."""
