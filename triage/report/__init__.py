"""What is handed on to others: lit tests, Markdown reports, JUnit files and lines for a terminal."""
