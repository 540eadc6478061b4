"""HTML to PDF conversion."""
