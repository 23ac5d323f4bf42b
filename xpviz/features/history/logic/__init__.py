"""Groups timeline entries by cause, and summarises each group."""
