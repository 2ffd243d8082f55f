"""`schedlint fix`: a plan that knows no language, a writer for each language, and the safe replacing of files."""
