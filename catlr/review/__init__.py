"""`catlr review`: a page on an output directory, to browse its visits and teach the neurons."""
