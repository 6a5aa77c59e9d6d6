"""The dependency graph as text, Mermaid and DOT."""
