"""Between the web server and the views: guards, probes, threads and outages."""
