"""The other ways in which an agent does the same thing, in the ordinary course of its work."""
