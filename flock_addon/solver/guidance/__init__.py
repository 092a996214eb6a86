"""How to get somewhere: seeking, circling, following a line, arriving on time. Behaviours share these."""
