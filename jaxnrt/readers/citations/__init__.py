"""From the free text of a reference to the document that it cites."""
