"""Problems with their past: the pages, what viewers say about them, and the post-mortem."""
