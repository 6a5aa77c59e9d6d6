"""The tools for agents, each declared once. MCP, the editor and the reference docs read from here."""
