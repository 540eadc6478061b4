"""The built-in templates, their styles and their typeface."""
