"""Topic models for documents that link to each other."""
