"""Readers of the files that users give: any bytes become values or an InputError."""
