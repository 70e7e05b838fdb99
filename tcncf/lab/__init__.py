"""What is kept on disk and what runs in the background: data sets, runs, the queue and studies."""
