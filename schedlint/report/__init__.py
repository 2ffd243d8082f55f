"""Findings and jobs as text, JSON and Markdown. Modules that need rich are imported only when there is text to show."""
