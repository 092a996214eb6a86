"""Measures of a flight, and the report and plots made from them."""
