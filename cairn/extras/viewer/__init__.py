"""`cairn view`: one self-contained HTML file."""
