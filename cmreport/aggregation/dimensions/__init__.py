"""The keys of count tables. Each dimension gives its columns, its batch encoding and its SQL side by side."""
