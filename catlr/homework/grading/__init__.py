"""From a course platform's export to marks, feedback and import files."""
