"""Tables that users make themselves: delimited text, workbooks and NumPy arrays."""
