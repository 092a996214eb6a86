"""What the artist asks for, in a folder for each kind of direction. `steering/priorities.py` lists them all."""
