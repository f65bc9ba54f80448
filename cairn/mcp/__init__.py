"""The MCP server: JSON-RPC over stdio, on the standard library alone."""
