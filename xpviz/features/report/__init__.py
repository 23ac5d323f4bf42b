"""The report on a period, and the trend on the overview."""
