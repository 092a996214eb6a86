"""The simple creatures of the first release, which its files keep."""
