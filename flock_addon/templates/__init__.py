"""Finished shots, each laid out in a camera's picture and given in the shot file's form."""
